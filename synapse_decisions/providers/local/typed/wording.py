"""From a question and a state to a premise and the hypotheses to test on it."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, TypeAlias

import msgspec

from synapse_decisions.core.hashing import canonical_json
from synapse_decisions.core.limits import MAX_TEXT_BYTES
from synapse_decisions.core.questions import Choice, Noul, Score
from synapse_decisions.core.values import Content, is_blank
from synapse_decisions.providers.local.typed.conditions import to_condition
from synapse_decisions.providers.local.typed.hypotheses import HypothesisSet
from synapse_decisions.providers.local.typed.instructions import as_sentence
from synapse_decisions.providers.local.typed.options import to_levels, to_options, yes_and_no
from synapse_decisions.providers.local.typed.references import (
    claim_and_source,
    focus,
    mentions_in,
    substitute,
)
from synapse_decisions.text.replies import without_quoted_mail
from synapse_decisions.text.state import Renderer, as_words, render

Typed: TypeAlias = Noul | Choice | Score
_MAIN_FIELDS = (
    "question", "instructions", "instruction", "task", "prompt", "condition", "description", "definition",
    "what", "meaning", "summary", "text", "label", "name",
)  # fmt: skip
MAX_CACHED_BYTES = 64 * 1024
MAX_GROWTH = 16
"""How many times longer a question may become when its backticked names are written out."""


@dataclass(frozen=True, slots=True)
class WordedQuestion:
    premise: str
    tested: HypothesisSet
    notes: tuple[str, ...]


def prepare(
    state: Content, question: Typed, renderer: Renderer | None = None, *, tuned: bool = True
) -> WordedQuestion:
    """The wording is worked out once for each question, however many states it is asked of.

    A model that is `tuned` has an adapter, and reads a question as it was written.
    """
    asked = canonical_json(question.as_asked() | {"examples": None})
    renderer, mentions = renderer or Renderer(), Counter[str]()
    if b"`" in asked:
        if isinstance(question, Noul) and (checked := _claim_check(state, question, renderer)):
            return checked
        mentions = mentions_in(question)
    part = focus(state, question.instructions, mentions, renderer, MAX_TEXT_BYTES + MAX_GROWTH * len(asked))
    build = _cached_hypotheses_for if len(asked) <= MAX_CACHED_BYTES else _hypotheses_for
    tested = build(asked, part.names, tuned)
    return WordedQuestion(part.premise, tested, part.notes + tested.notes)


def without_quotations(
    state: Content, question: Typed, whole: WordedQuestion, *, tuned: bool
) -> WordedQuestion | None:
    """The question about the newest mail alone, if a text that it reads quotes an earlier one."""

    def newest(value: Any) -> Any:
        if isinstance(value, dict):
            return {name: newest(item) for name, item in value.items()}
        if isinstance(value, list):
            return list(map(newest, value))
        is_read = (
            isinstance(value, str)
            and "\n" in value
            and len(value) <= MAX_TEXT_BYTES
            and value in whole.premise
        )
        return (is_read and without_quoted_mail(value)) or value

    if (
        whole.tested.claim_name
        or "\n" not in whole.premise
        or len(whole.premise) > MAX_TEXT_BYTES
        or (alone := newest(state)) == state
    ):
        return None
    return prepare(alone, question, tuned=tuned)


def _claim_check(state: Content, question: Noul, renderer: Renderer) -> WordedQuestion | None:
    wording = None if question.hypotheses else question.instructions
    if not isinstance(wording, str) or not (found := claim_and_source(state, wording, renderer)):
        return None
    name, claim, source = found
    notes = () if is_blank(question.criteria) else ("The local model did not read the criteria.",)
    tested = HypothesisSet(by_key={"true": (claim,)}, fallback="false", claim_name=name)
    return WordedQuestion(source, tested, notes)


def _hypotheses_for(asked: bytes, names: tuple[tuple[str, str], ...], tuned: bool) -> HypothesisSet:
    question, words = msgspec.json.decode(asked), dict(names)
    used = {re.split(r"[.\[]", name)[0] for name in words} | set(words)
    given, unread = question.get("instructions"), []
    main, others = _main_text(given, used)
    parts = [main, *(render(given[name], as_words(name)) for name in others)]
    instructions = substitute(" ".join(map(as_sentence, parts)) if others else main, words)
    own = {key: substitute(text, words) for key, text in question.get("hypotheses", {}).items()}
    criteria = question.get("criteria", {})
    described = {}
    for key, value in criteria.items() if isinstance(criteria, Mapping) else enumerate(criteria):
        main, rest = _main_text(value, set())
        described[str(key)] = substitute(main, words)
        unread += rest
    if question["type"] == "noul":
        tested = to_condition(instructions, described, own, tuned=tuned)
    elif keys := yes_and_no(instructions, described, ordered=question["type"] == "score"):
        sides = dict(zip(("true", "false"), keys, strict=True))
        described, own = (
            {side: texts[key] for side, key in sides.items() if key in texts} for texts in (described, own)
        )
        tested = to_condition(instructions, described, own, tuned=tuned)
        by_key = {sides[side]: texts for side, texts in tested.by_key.items()}
        tested = replace(tested, by_key=by_key, fallback=tested.fallback and sides[tested.fallback])
    else:
        to_set = to_options if question["type"] == "choice" else to_levels
        tested = to_set(instructions, described, own, tuned=tuned)
    if unread:
        fields = ", ".join(f"`{name}`" for name in sorted(set(unread)))
        tested = replace(tested, notes=(*tested.notes, f"The local model did not read {fields}."))
    return tested


_cached_hypotheses_for = lru_cache(maxsize=512)(_hypotheses_for)


def _main_text(content: Any, used: set[str]) -> tuple[str, list[str]]:
    """The wording within structured instructions or a description, and the fields that are left over."""
    if is_blank(content):
        return "", []
    if not isinstance(content, Mapping):
        return "\n".join(map(render, content)) if isinstance(content, list) else str(content), []
    texts = {key: value for key, value in content.items() if isinstance(value, str) and not is_blank(value)}
    candidates = [key for field in _MAIN_FIELDS for key in texts if key.lower() == field]
    candidates += [key for key, text in texts.items() if text.rstrip().endswith("?") or len(content) == 1]
    main = next((key for key in candidates if key not in used), None)
    if main is None:
        return render(content).replace("\n", "; "), []
    return texts[main], [key for key in content if key != main and key not in used]
