"""Judging a claim against a corpus: each sentence on its few passages."""

from collections.abc import Mapping, Sequence
from functools import partial

from msgspec import structs

from synapse_decisions.core.answers import Answer, Reading
from synapse_decisions.core.evidence import Role
from synapse_decisions.core.probability import likeliest, log_of, softmax
from synapse_decisions.core.questions import Relation
from synapse_decisions.judging.caveats import CAVEAT_DETAIL, has_caveat
from synapse_decisions.judging.conflicts import denials
from synapse_decisions.judging.guards import objection
from synapse_decisions.judging.judge import Criteria, abstaining, at_zero_threshold, judge
from synapse_decisions.judging.reads import PassageRead
from synapse_decisions.judging.shipped import answer_judge, shipped_for
from synapse_decisions.judging.statements import statement_chance
from synapse_decisions.retrieval.passages import Passage, quotes, rests_on_withdrawn_text
from synapse_decisions.retrieval.queries import Search
from synapse_decisions.text.withdrawn import WITHDRAWN_DETAIL

LEAST_SIMILARITY = 0.25
SETTLED = 0.99
"""From this chance on its best passage alone, a statement of a longer answer needs no other support."""
SUPPORT_LEAN = 2.0
"""One passage is enough to support a claim, so the mean of two understates the logit by about this."""
_ROLES: dict[str | None, Role] = {"supports": "supports", "contradicts": "contradicts"}


def judge_claim(search: Search, readings: Mapping[str, Reading], criteria: Criteria) -> Answer:
    """One sentence of a claim. `readings` holds those of the passages that were read, by their text."""
    question, corpus = search.question, search.corpus
    assert isinstance(question, Relation)
    answer, main = judged_support(search, readings, criteria)
    leaning, reads = at_zero_threshold(answer), citable_reads(search, readings)
    if "supports" in (main.label, leaning) and (
        denying := denials(search, main, single_reads(search, readings), answer_judge(criteria.step))
    ):
        answer = abstaining(answer, "conflicting_evidence", "Passages disagree. Both sides are quoted.")
        against = (quote for read in denying for quote in quotes(corpus, read.passage, "contradicts"))
        return structs.replace(answer, evidence=(*quotes(corpus, main.passage, "supports"), *against))
    if leaning == "supports" and (around := _caveat(search, main, readings, criteria)):
        answer = abstaining(answer, "low_confidence", CAVEAT_DETAIL)
        return structs.replace(answer, evidence=tuple(quotes(corpus, around, "closest")))
    deciding = _deciding(reads, likeliest(answer.probabilities) if answer.probabilities else leaning).passage
    if leaning in _ROLES and rests_on_withdrawn_text(corpus, deciding, question.claim):
        answer = abstaining(answer, "low_confidence", f"It leans to {leaning!r}, but {WITHDRAWN_DETAIL}")
    role = _ROLES.get(str(answer.value), "closest")
    return structs.replace(answer, evidence=tuple(quotes(corpus, deciding, role)))


def _caveat(
    search: Search, main: PassageRead, readings: Mapping[str, Reading], criteria: Criteria
) -> Passage | None:
    """The supporting passage with its neighbours, if they limit it."""
    answers = answer_judge(criteria.step)
    if not answers or (around := search.around(main.passage)) == main.passage:
        return None
    return around if has_caveat(search, main, PassageRead(around, readings[around.text]), answers) else None


def judged_support(
    search: Search, readings: Mapping[str, Reading], criteria: Criteria
) -> tuple[Answer, PassageRead]:
    """The answer before any denial is considered, and the main read behind it."""
    if settled := settled_support(search, readings, criteria):
        return settled
    reads = weighed_reads(search, readings)
    return _combined(search, reads, criteria, "statement"), reads[0]


def settled_support(
    search: Search, readings: Mapping[str, Reading], criteria: Criteria
) -> tuple[Answer, PassageRead] | None:
    """The same from the best passage alone, if that leaves no doubt of one statement among several."""
    assert search.selection
    if search.statements < 2 or not answer_judge(criteria.step):
        return None
    best = PassageRead(passage := search.selection.focused[0], readings[passage.text])
    if not best.firmly("supports"):
        return None
    answer = _combined(search, [best, best], criteria, "first")
    is_settled = not answer.vetoed and (answer.probabilities or {}).get("supports", 0) >= SETTLED
    return (answer, best) if is_settled else None


def weighed_reads(search: Search, readings: Mapping[str, Reading]) -> list[PassageRead]:
    """The reads that a statement's chance rests on. One among several has few of its other sentences read."""
    assert search.selection
    main, wide, *rest = citable_reads(search, readings)
    return [
        main,
        wide,
        *(read for read in rest if search.statements < 2 or read.passage in search.selection.focused),
    ]


def single_reads(search: Search, readings: Mapping[str, Reading]) -> list[PassageRead]:
    """The passages that are each made around one sentence."""
    assert search.selection
    passages = (*search.selection.focused, *search.selection.others)
    return [PassageRead(one, readings[one.text]) for one in passages if one.text in readings]


def citable_reads(search: Search, readings: Mapping[str, Reading]) -> list[PassageRead]:
    """The main read, the wide one, and the other single ones that may count as support."""
    main, wide = chosen_reads(search, readings)
    others = (
        read for read in single_reads(search, readings) if read.passage not in (main.passage, wide.passage)
    )
    return [
        main,
        wide,
        *(
            read
            for read in others
            if not search.cited or search.corpus.span(read.passage.seed)[0].id in search.cited
        ),
    ]


def chosen_reads(search: Search, readings: Mapping[str, Reading]) -> tuple[PassageRead, PassageRead]:
    """The focused passage that counts, and the wide one."""
    selection = search.selection
    assert isinstance(search.question, Relation)
    assert selection
    focused = [PassageRead(one, readings[one.text]) for one in selection.focused if one.text in readings]
    main = _main(search.question.claim, focused)
    # The wide passage holds the rivals too, and a denial among them is dealt with by itself.
    is_denied = main.firmly("supports") and any(read.firmly("contradicts") for read in focused)
    if is_denied or selection.wide.text not in readings:
        return main, main
    return main, PassageRead(selection.wide, readings[selection.wide.text])


def combined_reading(search: Search, main: PassageRead, wide: PassageRead) -> tuple[Reading, str | None]:
    """The mean of the two readings, and the text behind it. A source read whole is a plain pair."""
    if len(search.corpus.sources) == 1 and len(wide.passage.sentences) == len(search.corpus.table):
        return wide.reading, None
    first, second = main.reading, wide.reading
    assert first.probabilities
    assert second.probabilities
    logits = {
        key: (log_of(p) + log_of(second.probabilities[key])) / 2
        for key, p in first.probabilities.items()
        if p
    }
    logits["supports"] += SUPPORT_LEAN
    probabilities = dict.fromkeys(first.probabilities, 0.0) | softmax(logits)
    probes = {key: (value + (second.probes or {})[key]) / 2 for key, value in (first.probes or {}).items()}
    return structs.replace(
        first, probabilities=probabilities, probes=probes
    ), f"{main.passage.text}\n{wide.passage.text}"


def _main(claim: str, focused: Sequence[PassageRead]) -> PassageRead:
    """The best match, unless a rival settles what it does not."""
    best = focused[0]
    for read in focused:
        if read.firmly("supports") and not objection("supports", read.passage.text, claim):
            # A denial that matches better stands, unless it is firm enough to be one side of a conflict.
            return best if best.label == "contradicts" and not best.firmly("contradicts") else read
    return best


def _combined(search: Search, reads: Sequence[PassageRead], criteria: Criteria, curve: str) -> Answer:
    """Without a shipped judge, one passage's reading stands."""
    main, wide, *_ = reads
    if shipped_for(criteria.step, "relation") is None:
        passage, reading = main if main.label in _ROLES else wide
        return judge(search.question, passage.text, reading, criteria)
    reading, searched = combined_reading(search, main, wide)
    key = likeliest(reading.probabilities or {})
    deciding = wide if main.label != key == wide.label and key in _ROLES else main
    # A model may take a change of subject for a denial.
    similarity = search.matches.similarity[list(main.passage.sentences)].max()
    unrelated = search.corpus.has_vectors and similarity < LEAST_SIMILARITY
    # The judge of a lone claim knows nothing of facts that are stitched together from several sources.
    is_stitched = len(set(search.corpus.owner[[*main.passage.sentences, *wide.passage.sentences]])) > 1
    answers = answer_judge(criteria.step) if search.statements or is_stitched else None
    if answers and main.firmly("supports"):  # An item is searched for with its lead-in, so it seems far off.
        unrelated = False
    is_plain = deciding.label == key or (answers is not None and key == "supports")
    if key in _ROLES and (unrelated or not is_plain) and not reading.reason:
        detail = f"It leans to {key!r}, but no passage says so plainly. Read the closest."
        reading = structs.replace(reading, reason="low_confidence", detail=detail)
    premise = (deciding if searched else wide).passage.text
    if answers is None:
        return judge(search.question, premise, reading, criteria, searched=searched)
    chance = partial(statement_chance, answers, curve, search, reads, reading)
    return judge(search.question, searched or premise, reading, criteria, searched=searched, statement=chance)


def _deciding(reads: Sequence[PassageRead], key: str) -> PassageRead:
    """The passage to quote: the one that gave this relation, cut down to a sentence that gives it alone."""
    giving = [read for read in reads if read.label == key and key in _ROLES]
    if not giving:
        return reads[0]
    inside = [read for read in giving if set(read.passage.sentences) <= set(giving[0].passage.sentences)]
    return min(
        (read for read in inside if read is giving[0] or read.firmly(key)),
        key=lambda read: len(read.passage.text),
    )
