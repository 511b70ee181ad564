"""From a premise and its hypotheses to raw scores. This is the only part that runs a model."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from operator import mul

from synapse_decisions.core.limits import MAX_TEXT_BYTES
from synapse_decisions.models.catalogue import catalogue
from synapse_decisions.models.home import ModelRef, Roles
from synapse_decisions.providers.local.models import ModelRunner
from synapse_decisions.providers.local.typed.hypotheses import Alternatives, Condition, HypothesisSet, Option
from synapse_decisions.providers.local.typed.statements import Statement, uncapitalised
from synapse_decisions.text.language import language_of

DOUBT = (-4.5, 2.5)
"""Between these log-odds, the evidence model is asked too. It is better at what a text only implies."""
NEEDS_CONFIRMATION = "mdeberta-v3-base-mnli-xnli"
"""This model confuses one complaint with another, but less so when it is asked what the text says."""
MIN_SHORTLIST, MAX_SHORTLIST = 4, 16
SHORTLIST_GAP = 0.25
"""Of more than MAX_SHORTLIST options, the NLI model reads those whose cosine is this close to the best."""
_FIRST_PERSON = re.compile(r"\b(?:I|i|[Mm]y|me|[Ww]e|[Oo]ur)\b")


@dataclass(frozen=True, slots=True)
class Scores:
    log_odds: dict[str, float]
    """The log-odds of entailment, for each hypothesis that was tested."""
    second_opinions: dict[str, float] = field(default_factory=dict)
    """The evidence model's log-odds, for the hypotheses that were in doubt."""
    confirmations: dict[str, float] = field(default_factory=dict)
    """The log-odds of "The text says that…", where a model that needs confirmation leans to yes."""
    similarities: dict[str, float] = field(default_factory=dict)
    """The cosine between the premise and each option, by key."""
    unread: str | None = None


def most_pairs(tested: HypothesisSet, roles: Roles) -> int:
    """The most pairs that `score` can give to NLI models."""
    if isinstance(tested, Condition):
        again = _must_confirm(tested, roles)
        return sum((1 + bool(s.denial)) * (1 + (again or _may_doubt(s, roles))) for s in tested.statements)
    counts = sorted((len(option.hypotheses) for option in tested.options), reverse=True)
    return sum(counts[:MAX_SHORTLIST] if _embedder(tested, roles) else counts)


async def score(models: ModelRunner, premise: str, tested: HypothesisSet) -> Scores:
    if isinstance(tested, Condition):
        return await _score_condition(models, premise, tested)
    options: Sequence[Option] = tested.options
    similarities: dict[str, float] = {}
    if embedder := _embedder(tested, models.roles):
        vectors = await models.embed_once(embedder, [option.gist for option in options])
        [state] = await models.embed(embedder, [premise])
        similarities = {o.key: sum(map(mul, state, v)) for o, v in zip(options, vectors, strict=True)}
        options = _shortlist(options, similarities)
    premises = {hypothesis: premise for option in options for hypothesis in option.hypotheses}
    log_odds, unread = await _entailment(models, models.roles.questions, premises)
    return Scores(log_odds, similarities=similarities, unread=unread)


def _shortlist(options: Sequence[Option], similarities: dict[str, float]) -> Sequence[Option]:
    if len(options) <= MAX_SHORTLIST:
        return options
    ranked = sorted(options, key=lambda option: -similarities[option.key])[:MAX_SHORTLIST]
    close = sum(similarities[ranked[0].key] - similarities[option.key] < SHORTLIST_GAP for option in ranked)
    return ranked[: max(MIN_SHORTLIST, close)]


async def _score_condition(models: ModelRunner, premise: str, condition: Condition) -> Scores:
    roles = models.roles
    statements = {text: s for s in condition.statements for text in (s.text, s.denial) if text}
    premises = {text: _attributed(premise, statement) for text, statement in statements.items()}
    log_odds, unread = await _entailment(models, roles.questions, premises)
    if _must_confirm(condition, roles) and not unread:
        said = {text: f"The text says that {uncapitalised(text)}" for text in log_odds}
        asked = {said[text]: premises[text] for text, odds in log_odds.items() if odds > -1}
        again, _ = await _entailment(models, roles.questions, asked) if asked else ({}, None)
        return Scores(log_odds, confirmations={t: again[said[t]] for t in said if said[t] in again})
    doubtful = {
        text: premises[text]
        for text, odds in log_odds.items()
        if DOUBT[0] < odds < DOUBT[1] and _may_doubt(statements[text], roles) and not unread
    }
    second_opinions, _ = await _entailment(models, roles.evidence, doubtful) if doubtful else ({}, None)
    return Scores(log_odds, second_opinions, unread=unread)


def _attributed(premise: str, statement: Statement) -> str:
    """Name the writer in the premise: a model does not know that a ticket's "I" is "the customer"."""
    writer = statement.writer if len(premise) <= MAX_TEXT_BYTES else None
    if (
        writer
        and _FIRST_PERSON.search(premise)
        and writer.split()[-1] not in premise.lower()
        and language_of(premise) == "en"
    ):
        return f'{writer.capitalize()} wrote: "{premise}"'
    return premise


def _may_doubt(statement: Statement, roles: Roles) -> bool:
    return roles.evidence != roles.questions and not statement.is_label


def _must_confirm(condition: Condition, roles: Roles) -> bool:
    needs_it = roles.questions.manifest_sha256 == catalogue()[NEEDS_CONFIRMATION].manifest.sha256
    return needs_it and not (condition.claim_name or condition.rivals)


def _embedder(tested: Alternatives, roles: Roles) -> ModelRef | None:
    return None if tested.ordered else roles.embedding


async def _entailment(
    models: ModelRunner, ref: ModelRef, premises: dict[str, str]
) -> tuple[dict[str, float], str | None]:
    rows = await models.score(ref, [(premise, hypothesis) for hypothesis, premise in premises.items()])
    log_odds = {}
    for hypothesis, row in zip(premises, rows, strict=True):
        rest = [logit for relation, logit in row.logits.items() if relation != "supports"]
        log_odds[hypothesis] = row.logits["supports"] - log_sum_exp(rest)
    return log_odds, next((row.unread for row in rows if row.unread), None)


def log_sum_exp(values: Sequence[float]) -> float:
    top = max(values)
    return top + math.log(math.fsum(math.exp(value - top) for value in values))
