"""Messages that each front end finishes in its own terms.

A message states its cause in words that hold for any caller. Its code selects a remedy, which is filled in
from its parameters and from the front end's way of spelling an option.
"""

from collections.abc import Callable, Collection, Mapping
from itertools import islice
from typing import Any, NamedTuple

MOST_LISTED = 20
MOST_NAME_WORDS = 3

REMEDIES = {
    "too_long": "set {option.long} to true to read it in passages.",
    "no_scope": "give {option.scope}, with one of {allowed}.",
    "no_fields": "Give {option.fields}.",
    "offline": "Leave out {option.offline}, or use a local provider.",
    "too_many_pairs": "Ask fewer questions at once, or raise the provider's max_pairs.",
    "fit_mode": "It was made {made} {option.long}. Use the same mode, or run `calibrate` again.",
    "no_bad_answer": "Name one with {option.policy}, as in Policy(bad={answer!r}).",
    "no_policy": "State a {option.policy} that names true or false as the bad answer.",
    "too_much_text": "Name fewer, or use {option.include} or {option.exclude}.",
    "missing_field": "Its fields are: {names}.",
    "unknown_field": "The fields are: {names}.",
    "unclear_field": "Name them with {option.project} or {option.template}. The fields are: {names}.",
    "no_header": "It is {names}. If that is a row, put a first line such as `text` above it. "
    "If it is the header, name it with {option.project}.",
    "encoding": "Save the file as UTF-8, or name its encoding, such as cp1252, with {option.encoding}.",
    "no_sheets": "Leave {option.sheet} out.",
    "several_sheets": "Pick one with {option.sheet}.",
    "what_to_ask": "Give {option.questions}, or both {option.source_field} and {option.claim_field}.",
    "state_of_claim": "Use {option.project} and {option.template} only with {option.questions}.",
    "template": "Write it as '{{subject}}: {{body}}', and leave out {option.project}.",
    "unknown_question": "Set {option.question_id} to one of: {ids}.",
    "unknown_selector": "{option.only} takes one or more of: {selectors}.",
    "no_earlier_run": "Name that with {option.from_run}, or leave out {option.only}.",
    "follow_up_changed": "Leave out {option.from_run} and {option.only}.",
    "run_unfinished": "Finish it with {option.resume}={run!r}.",
    "run_ceiling": "To go on, resume the run with another {option.max_calls} or {option.max_usd}.",
    "run_stored": "The run is stored, so export it again elsewhere.",
    "other_context": "Give the same {option.context} as the run had, if it had one.",
    "other_fit": "Resume it with the same {option.calibration} as it had, if any.",
    "other_provider": "Resume it with that, or use {option.from_run}.",
    "other_rows": "Use the file, the {option.id_field} and the questions that the run used.",
    "bad_output": "Choose another {option.output}.",
    "hosted_on_ray": "Leave {option.engine} out.",
    "not_random": "If they were drawn at random, say so with {option.random_sample}.",
    "biased_outcomes": "Label a random sample of the run's rows instead.",
    "not_recorded": "A single call is recorded only by `Store.record`.",
    "name_taken": "Choose another {option.name}.",
    "config_exists": "Re-pin it with `config pin`, or replace it with {option.force}.",
    "not_synthetic": "If no row is about real people or records, pass {option.synthetic}.",
    "public_study": "Use {option.dry_run}, or prepare a study of your own.",
    "no_approval": "Fill in {path}, and pass it with {option.approval}.",
    "not_exposed": "List it there, or name a local alias with {option.provider}.",
    "address_in_use": "Choose another {option.port} or {option.host}.",
}
"""The remedies in Python's words. A front end replaces those that differ for its own callers."""

ADVICE = {
    "relation": "A shorter claim with one fact in it, or `calibrate` on your own labels, may help.",
    "noul": "A more literal question, or `calibrate` on your own labels, may help.",
    "choice": "Descriptions of the options, or `calibrate` with a few examples of each, may help.",
    "score": "Fewer and more distinct levels, or `calibrate` on your own labels, may help.",
    "script": "Try a model that knows its script, such as local-multilingual.",
    "language": "Use local-multilingual.",
    "no_model": "Ask a model.",
    "no_probabilities": 'To accept such answers, set "accept_without_probabilities": true in its entry.',
    "late": "Allow more time, or name fewer sources.",
}
"""The sentences that end an abstention's detail. They are cached and stored with it, so every caller gets
the same ones. The page knows them by these names, and puts its own controls in their place."""


class Message(NamedTuple):
    cause: str
    code: str = ""
    params: Mapping[str, Any] = {}


class _Options:
    """Lets a remedy write `{option.scope}`."""

    def __init__(self, spell: Callable[[str], str]) -> None:
        self._spell = spell

    def __getattr__(self, name: str) -> str:
        return self._spell(name)


class Terms(NamedTuple):
    """How one front end words a remedy. The defaults are Python's."""

    spell: Callable[[str], str] = "`{}`".format
    remedies: Mapping[str, str] = {}
    hides_prose: bool = False
    """Hide field names that read like prose: with no header, they are a row, which callers may not see."""

    def word(self, *messages: Message) -> str:
        return " ".join(filter(None, (part for one in messages for part in (one.cause, self._remedy(one)))))

    def _remedy(self, message: Message) -> str:
        template = self.remedies.get(message.code, REMEDIES.get(message.code, ""))
        names = listed(message.params.get("names", ()), 60, hide_prose=self.hides_prose) or "none"
        return template.format_map({**message.params, "names": names, "option": _Options(self.spell)})


PYTHON = Terms()
STORED = Terms(hides_prose=True)
"""The terms for a row's error, which is stored, and which any front end may show later."""


def listed(names: Collection[object], most: int = MOST_LISTED, *, hide_prose: bool = False) -> str:
    """Names for a message, which stays short however many and long they are."""
    texts = map(str, islice(names, most))
    shown = ", ".join(
        f"({len(text.split())} words, not shown)" if hide_prose and _is_prose(text) else repr(text[:60])
        for text in texts
    )
    return shown + (f" and {len(names) - most:,} more" if len(names) > most else "")


def _is_prose(name: str) -> bool:
    return len(name.split()) > MOST_NAME_WORDS or len(name) >= 60 or name.endswith((".", "!"))
