"""A verdict policy from a file, and from settings typed as `[QUESTION=]VALUE`."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from msgspec import structs

from synapse_decisions.core.errors import InputError
from synapse_decisions.core.policy import Policy, Rule
from synapse_decisions.core.questions import Question
from synapse_decisions.core.values import as_key, convert
from synapse_decisions.inputs.questions import load_document


def load_policy(path: str | Path) -> Policy:
    document = load_document(path, is_text=lambda keys: keys[-1:] == ("bad",))
    if isinstance(document, dict):
        rules = document.get("questions")
        for rule in (document, *(rules.values() if isinstance(rules, dict) else ())):
            if isinstance(rule, dict) and isinstance(rule.get("declined"), str):
                rule["declined"] = rule["declined"].upper()
            if isinstance(rule, dict) and rule.get("bad") is not None:
                bad = rule["bad"] if isinstance(rule["bad"], list) else [rule["bad"]]
                # JSON's `false` and `3` name the keys "false" and "3".
                rule["bad"] = [as_key(answer) if isinstance(answer, int) else answer for answer in bad]
    return convert(document, Policy, str(path))


def read_policy(
    path: Path | None,
    questions: Mapping[str, Question],
    fail_at: Sequence[str],
    review_at: Sequence[str],
    bad: Sequence[str],
    declined: str | None = None,
) -> Policy:
    """The file's policy, with the typed settings overriding it."""
    changes: dict[str | None, dict[str, Any]] = {None: {"declined": declined}} if declined else {}
    for field, settings in (("fail_at", fail_at), ("review_at", review_at)):
        for setting in settings:
            name, _, number = setting.rpartition("=")
            try:
                changes.setdefault(name or None, {})[field] = float(number)
            except ValueError:
                raise InputError(f"{number!r} is not a probability. Write it like 0.9.") from None
    keys = {key for question in questions.values() for key in question.keys}
    for setting in bad:
        name, equals, answer = ("", "", setting) if setting in keys else setting.partition("=")
        scope, answer = (name, answer) if equals else (None, setting)
        answers = [answer] if answer in keys else [part.strip() for part in answer.split(",")]
        changes.setdefault(scope, {}).setdefault("bad", []).extend(answers)
    policy = load_policy(path) if path else Policy()
    rules = dict(policy.questions)
    for scope in filter(None, changes):
        rules[scope] = Rule(**structs.asdict(rules.get(scope, Rule())) | changes[scope])
    fields: dict[str, Any] = structs.asdict(policy) | changes.get(None, {}) | {"questions": rules}
    return Policy(**fields)
