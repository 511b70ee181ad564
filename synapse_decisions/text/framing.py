"""Telling what an answer claims from the words that greet, frame or decline.

A linear model over a clause's words and pairs of words serves every provider, and `bench/framing.py` fits
it. A catalogue model reads the clauses that it is unsure of: see `judging/acts.py`.
"""

import math
import re
from collections.abc import Callable, Mapping
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Literal, NamedTuple, TypeAlias

import msgspec

from synapse_decisions.core.probability import softmax
from synapse_decisions.text.words import fold

Act: TypeAlias = Literal["claim", "no_claim", "declined"]
Logits: TypeAlias = Callable[[str], Mapping[str, float]]
ACTS = ("claim", "no_claim", "declined")
WEIGHTS = Path(__file__).with_name("framing.json")
UNKNOWN = "<unknown>"
MOST_CLAIM, MOST_CLAIM_AFTER = 0.25, 0.05
"""A clause goes unchecked only if it is less likely than this to claim something. The second is for one that
follows a claim in its sentence, where it is usually a part of that claim."""
MOST_WORDS = 60
FEW_WORDS = 3
"""So short a clause is often an item or a label. It is skipped only if its words alone point that way."""
_TOKEN = re.compile(r"[^\W_]+(?:'[a-z]+)?|[?:]")
_BOUNDARY = re.compile(
    r"(?:[,;:] | ?[—–] ?| - )(?:(?:but|and|so|though|although|as|because|since) )?| (?:but|because|since) "
)
_THAT = re.compile(r"(?:\S+ ){1,8}?that (?=\S+ \S)")
_LISTED = re.compile(r"(?:[\w'-]++(?: [\w'-]++){0,2}, ){1,8}(?:and|or) |or |[A-Z]\w+[.!]?$")
"""After a comma, the rest of a list or a person's name is no clause of its own."""
_FIGURE = re.compile(r"[$€£%@]|\d")
_NUMBERED = re.compile(
    r"\b(?:step|method|option|part|passage|source|doc\w*|chunk|context|excerpt)s? ?#?\d[\d,& and]*",
    re.IGNORECASE,
)


class Framed(NamedTuple):
    core: str
    """What is left to check. It is empty if the sentence claims nothing."""
    framing: str
    declines: bool


def tokens_of(clause: str) -> list[str]:
    return _TOKEN.findall(re.sub(r"\d+", "0", fold(clause.replace("’", "'"))))


def features_of(tokens: list[str]) -> dict[str, float]:
    """`tokens` has UNKNOWN for each word that the model lacks."""
    names = {*tokens, *map(" ".join, pairwise(["^", *tokens, "$"]))}
    scale = len(tokens) ** -0.25
    return dict.fromkeys(names, scale) | {
        UNKNOWN: scale * tokens.count(UNKNOWN),
        "<length>": math.log(len(tokens)),
        "<bias>": 1,
    }


@cache
def _weights() -> dict[str, tuple[float, float]]:
    """By feature, the log-odds that it adds to `no_claim` and to `declined`, against `claim`."""
    return msgspec.json.decode(WEIGHTS.read_bytes(), type=dict[str, tuple[float, float]])


def word_logits(clause: str) -> dict[str, float]:
    """The log-odds of each act against `claim`, from the words alone."""
    weights = _weights()
    features = features_of([token if token in weights else UNKNOWN for token in tokens_of(clause)])
    known = [(weights[name], value) for name, value in features.items() if name in weights]
    return {act: sum(pair[column] * value for pair, value in known) for column, act in enumerate(ACTS[1:])}


def cautious_logits(clause: str) -> dict[str, float]:
    """For when no model reads the clause. Words alone miss more facts, so they must be surer."""
    return {act: logit - 1.5 for act, logit in word_logits(clause).items()}


def claim_chance(logits: Mapping[str, float]) -> float:
    return softmax({"claim": 0, **logits})["claim"]


def _act_of(clause: str, logits_of: Logits, most_claim: float = MOST_CLAIM) -> Act:
    tokens = tokens_of(clause)
    if not (words := len(tokens)):
        return "no_claim"
    # Nothing can be told of a clause in unknown words, such as one in another language.
    if words > MOST_WORDS or 2 * sum(token in _weights() for token in tokens if token.isalnum()) < sum(
        map(str.isalnum, tokens)
    ):
        return "claim"
    if words <= FEW_WORDS and claim_chance(word_logits(clause)) > 0.5:
        return "claim"
    logits = logits_of(clause)
    if claim_chance(logits) >= most_claim:
        return "claim"
    if logits["declined"] > logits["no_claim"]:
        return "declined"
    # A pleasantry with a figure in it has a fact in it. A lead-in only counts what follows.
    has_figure = _FIGURE.search(_NUMBERED.sub("", clause)) and not clause.endswith(":")
    return "claim" if has_figure else "no_claim"


def unframed(sentence: str, logits_of: Logits) -> Framed:
    """The sentence, less the clauses at either end that claim nothing."""
    clauses = _clauses(sentence, logits_of)
    claiming = [(start, end) for start, end, act in clauses if act == "claim"]
    declines = any(act == "declined" for *_, act in clauses)
    if not claiming:
        return Framed("", sentence, declines)
    start, end = claiming[0][0], claiming[-1][1]
    opening = _THAT.match(sentence, start, end)  # Such as "Passage 2 states that".
    if opening and _act_of(opening[0].strip(), logits_of) == "no_claim":
        start = opening.end()
    core = sentence[start:end] + ("." if end < len(sentence) else "")
    return Framed(
        core[0].upper() + core[1:] if start and core.split()[0].islower() else core,
        f"{sentence[:start]} {sentence[end:]}",
        declines,
    )


def _clauses(sentence: str, logits_of: Logits) -> list[tuple[int, int, Act]]:
    cuts = [
        one.span()
        for one in _BOUNDARY.finditer(sentence)
        if not (one[0].startswith(",") and _LISTED.match(sentence, one.start() + 2))
    ]
    found: list[tuple[int, int, Act]] = []
    most_claim = MOST_CLAIM
    for (_, start), (end, _) in pairwise([(0, 0), *cuts, (len(sentence), 0)]):
        is_value = most_claim == MOST_CLAIM_AFTER and sentence[:start].endswith(": ")
        act = "claim" if is_value else _act_of(sentence[start:end], logits_of, most_claim)
        most_claim = MOST_CLAIM_AFTER if act == "claim" else most_claim
        found.append((start, end, act))
    return found
