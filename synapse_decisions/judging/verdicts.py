"""Turning the probability of a bad outcome into a verdict. Answers are stored raw, so this can be redone."""

import math
from collections.abc import Iterable, Mapping
from typing import Any, Self

from msgspec import Struct, structs

from synapse_decisions.core.answers import Answer, Decision, key_of
from synapse_decisions.core.errors import InputError
from synapse_decisions.core.messages import Message, listed
from synapse_decisions.core.policy import (
    DEFAULT_FAIL_AT,
    DEFAULT_REVIEW_AT,
    VERDICTS,
    Bands,
    Policy,
    Rule,
    Verdict,
)
from synapse_decisions.core.questions import Noul, Question, Relation, Score

_ROUNDING = 1e-9


class Judge(Struct, frozen=True):
    """A policy fitted to some questions: for each, a rule whose `bad` holds the question's own keys."""

    rules: dict[str, Rule]

    @classmethod
    def of(cls, questions: Mapping[str, Question], *policies: Bands | None) -> Self:
        """Each setting comes from the first policy that states it."""
        stated = [policy for policy in policies if policy]
        for policy in stated:
            _check_names(policy, questions)
        rules = {}
        for name, question in questions.items():
            layers = [layer for policy in stated for layer in _layers(policy, name)]
            bad = (keys for layer in layers if (keys := _bad_keys(layer, question)) is not None)
            fail_at = next((layer.fail_at for layer in layers if layer.fail_at is not None), None)
            review_at = next((layer.review_at for layer in layers if layer.review_at is not None), None)
            if fail_at is not None and review_at is not None:
                review_at = min(review_at, fail_at)
            declined = next((one.declined for one in layers if isinstance(one, Rule) and one.declined), None)
            rules[name] = Rule(fail_at, review_at, next(bad, _usual_bad(question)), declined)
        return cls(rules)

    def verdicts(self, decision: Decision) -> dict[str, Verdict]:
        return {name: _verdict(answer, self.rules[name]) for name, answer in decision.answers.items()}

    def verdict(self, decision: Decision) -> Verdict:
        return worst(self.verdicts(decision).values())

    def flat(self, decision: Decision) -> dict[str, Any]:
        """A single decision's fields with its verdicts, under the names that a run's row has for them."""
        return structs.asdict(decision) | {
            "verdict": self.verdict(decision),
            "verdicts": self.verdicts(decision),
        }


def worst(verdicts: Iterable[Verdict]) -> Verdict:
    return max(verdicts, key=VERDICTS.index)


def policy_warnings(questions: Mapping[str, Question], *policies: Bands | None) -> list[Message]:
    """What these policies leave to a default that may surprise."""
    warnings = []
    for name, question in questions.items():
        layers = [layer for policy in policies if policy for layer in _layers(policy, name)]
        if isinstance(question, Relation) or any(_bad_keys(layer, question) is not None for layer in layers):
            continue
        if not isinstance(question, Noul):
            cause = f"No answer to {name!r} is named as bad, so it passes whenever it is answered."
            warnings.append(Message(cause, "no_bad_answer", {"question": name, "answer": question.keys[-1]}))
        elif all(layer.fail_at is None and layer.review_at is None for layer in layers):
            cause = f"{name!r} has no policy, so TRUE counts as the bad outcome."
            warnings.append(Message(cause, "no_policy", {"question": name}))
    return warnings


def _verdict(answer: Answer, rule: Rule) -> Verdict:
    if not (answer.declined and rule.declined):
        return _by_probability(answer, rule)
    return (
        rule.declined
        if answer.reason == "no_claim"
        else worst([rule.declined, _by_probability(answer, rule)])
    )


def _by_probability(answer: Answer, rule: Rule) -> Verdict:
    bad = rule.bad or ()
    if answer.probabilities is not None:
        mass = math.fsum(answer.probabilities[key] for key in bad) + _ROUNDING
    else:
        mass = float(key_of(answer) in bad)
    if bad and mass >= (DEFAULT_FAIL_AT if rule.fail_at is None else rule.fail_at):
        # A guard has said that these very probabilities cannot be trusted.
        trusted = answer.status == "answered" or (answer.probabilities and not answer.vetoed)
        return "FAIL" if trusted else "REVIEW"
    doubtful = bad and mass >= (DEFAULT_REVIEW_AT if rule.review_at is None else rule.review_at)
    return "REVIEW" if doubtful or answer.status == "abstained" else "PASS"


def _layers(policy: Bands, name: str) -> list[Bands]:
    own = policy.questions.get(name) if isinstance(policy, Policy) else None
    return [own, policy] if own else [policy]


def _usual_bad(question: Question) -> tuple[str, ...]:
    if isinstance(question, Relation):
        return tuple(key for key in question.keys if key != "supports")
    return ("true",) if isinstance(question, Noul) else ()


def _names(rule: Bands) -> list[str] | None:
    if not isinstance(rule, Rule) or rule.bad is None:
        return None
    return [str(name) for name in (rule.bad if isinstance(rule.bad, list | tuple) else [rule.bad])]


def _key(name: str, question: Question) -> str | None:
    """The key that a name stands for: itself, a level by its text, or either in another letter case."""
    known = [(key, key) for key in question.keys]
    if isinstance(question, Score):
        known += [(str(level), key) for key, level in zip(question.keys, question.criteria, strict=True)]
    for spelling in (str, str.casefold):
        if key := next((key for text, key in known if spelling(text) == spelling(name)), None):
            return key
    return None


def _bad_keys(rule: Bands, question: Question) -> tuple[str, ...] | None:
    """None where the rule says nothing about this question's answers."""
    if (names := _names(rule)) is None:
        return None
    keys = tuple(dict.fromkeys(key for name in names if (key := _key(name, question))))
    return keys if keys or not names else None


def _check_names(policy: Bands, questions: Mapping[str, Question]) -> None:
    scopes: list[tuple[Bands, list[Question]]] = [(policy, list(questions.values()))]
    for name, rule in (policy.questions if isinstance(policy, Policy) else {}).items():
        if name not in questions:
            raise InputError(
                f"The policy names the question {name!r}. The questions are: {listed(questions)}."
            )
        scopes.append((rule, [questions[name]]))
    for layer, asked in scopes:
        for name in _names(layer) or ():
            if not any(_key(name, question) for question in asked):
                keys = dict.fromkeys(key for question in asked for key in question.keys)
                raise InputError(
                    f"The policy names {name!r} as bad. The possible answers are: {listed(keys)}."
                )
