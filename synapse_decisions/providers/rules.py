"""A baseline that counts shared English words. It has no model, and so gives no probabilities."""

import re
import time
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from synapse_decisions.core.answers import Reading, Step, Usage
from synapse_decisions.core.hashing import digest
from synapse_decisions.core.limits import MAX_CALL_MS, MAX_CALLS
from synapse_decisions.core.messages import ADVICE
from synapse_decisions.core.questions import Choice, Noul, Question, Relation
from synapse_decisions.core.request import Request
from synapse_decisions.core.values import texts_in
from synapse_decisions.providers.base import Plan, Profile, Reply

VERSION = 1
"""Raise it with any change to the rules below: cached readings are keyed by it."""
MATCH = 0.75
"""The share of a statement's words that a text must hold to be saying the same thing."""

_WORD = re.compile(r"\d+(?:[.,]\d+)*|[^\W\d_]+(?:['’][^\W\d_]+)?")
_CLAUSE_END = re.compile(r"[.!?;]\s|\n|\sbut\s")
_ENDING = re.compile(r"(?<=\w{3})(?:['’]s|ies|ied|ing|ed|es|(?<!s)s|e|y)$")
_NEGATION = re.compile(r"no|not|never|none|neither|nor|without|cannot|\w+n['’]t")
_COMMON = re.compile(
    "a|an|the|and|or|but|if|of|to|in|on|at|by|for|from|with|about|as|is|are|was|were|be|been|am|do|does|did|"
    "has|have|had|will|would|can|could|should|it|its|this|that|these|those|there|i|me|my|we|our|you|your|"
    "he|his|she|her|they|their|them|what|which|who|how|whether|any|true|text|message|mentions?"
)
RUBRIC = digest([VERSION, MATCH, _ENDING.pattern, _NEGATION.pattern, _COMMON.pattern])
_NOT = "¬"
_NO_MATCH = Reading(
    reason="low_confidence", detail=f"The rules found no clear match of words. {ADVICE['no_model']}"
)


class _Words(NamedTuple):
    terms: frozenset[str]
    negated: bool


class RulesProvider:
    def __init__(self, alias: str) -> None:
        self.profile = Profile(alias, "rules", "local", None, MAX_CALL_MS, MAX_CALLS)
        self._plan = Plan(provider=alias, execution="local", estimate=Usage(calls=1))
        self._step = Step(alias, "rules", "local", rubric_sha256=RUBRIC)

    def plan(self, request: Request) -> Plan:
        return self._plan

    async def identify(self, question: Question) -> Step:
        return self._step

    async def call(self, request: Request, *, timeout_s: float, bulk: bool) -> Reply:
        started = time.monotonic()
        clauses = [_words(clause) for text in texts_in(request.content) for clause in _CLAUSE_END.split(text)]
        readings = {name: _read(question, clauses) for name, question in request.questions.items()}
        return Reply(readings, Usage(calls=1, latency_ms=(time.monotonic() - started) * 1000))

    async def close(self) -> None:
        pass


def _read(question: Question, clauses: list[_Words]) -> Reading:
    if isinstance(question, Relation):
        key: str | None = _relation(_words(question.claim), clauses)
    elif isinstance(question, Noul):
        key = _noul(question, clauses)
    elif isinstance(question, Choice):
        key = _best(((name, [name, text]) for name, text in question.options.items()), clauses)
    else:
        key = _best(zip(question.keys, question.criteria, strict=True), clauses)
    return _NO_MATCH if key is None else Reading(key=key)


def _relation(claim: _Words, clauses: list[_Words]) -> str:
    numbers = {term for term in claim.terms if term[0].isdigit()}
    agrees = _agrees(_Words(claim.terms - numbers, claim.negated), clauses)
    if agrees is None:
        return "insufficient"
    stated = {term for clause in clauses for term in clause.terms if term[0].isdigit()}
    if numbers <= stated:
        return "supports" if agrees else "contradicts"
    return "contradicts" if agrees and stated - numbers and not claim.negated else "insufficient"


def _noul(question: Noul, clauses: list[_Words]) -> str | None:
    criteria = question.criteria or {}
    sides = ((question.instructions, True), (criteria.get("true"), True), (criteria.get("false"), False))
    verdicts = {
        agrees == side
        for statement, side in sides
        if (agrees := _agrees(_asked(statement), clauses)) is not None
    }
    return str(verdicts.pop()).lower() if len(verdicts) == 1 else None


def _agrees(statement: _Words, clauses: list[_Words]) -> bool | None:
    """Whether the closest clause has the statement's polarity. None if the text is about something else."""
    shared = [statement.terms & clause.terms for clause in clauses]
    if not statement.terms or len(frozenset().union(*shared)) < MATCH * len(statement.terms):
        return None
    most = max(map(len, shared))
    polarities = {clause.negated for clause, terms in zip(clauses, shared, strict=True) if len(terms) == most}
    return polarities.pop() == statement.negated if len(polarities) == 1 else None


def _best(options: Iterable[tuple[str, object]], clauses: list[_Words]) -> str | None:
    """The one option that shares the most words with the clauses of its own polarity."""
    said: dict[bool, set[str]] = {False: set(), True: set()}
    for clause in clauses:
        said[clause.negated] |= clause.terms
    ranks = {}
    for key, description in options:
        terms, negated = _asked(description)
        if shared := len(terms & said[negated]):
            ranks[key] = (shared, -len(terms))
    top = max(ranks.values(), default=None)
    best = [key for key, rank in ranks.items() if rank == top]
    return best[0] if len(best) == 1 else None


def _words(text: str) -> _Words:
    terms = set(map(_term, _WORD.findall(unicodedata.normalize("NFKC", text).casefold())))
    return _Words(frozenset(terms - {"", _NOT}), _NOT in terms)


_remembered_words = lru_cache(maxsize=1024)(_words)


def _asked(description: object) -> _Words:
    """The words of part of a question, which a bulk run repeats for every row."""
    return _remembered_words(" ".join(texts_in(description)))


@lru_cache(maxsize=65536)
def _term(word: str) -> str:
    if _NEGATION.fullmatch(word):
        return _NOT
    if word[0].isdigit():
        return word.replace(",", "")
    return "" if _COMMON.fullmatch(word) else _ENDING.sub("", word)
