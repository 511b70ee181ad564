"""Whether a sentence's citations point to the sources that support it."""

from collections.abc import Sequence

from msgspec import structs

from synapse_decisions.core.answers import Answer
from synapse_decisions.core.messages import listed
from synapse_decisions.core.probability import likeliest
from synapse_decisions.judging.claims import LEAST_SIMILARITY
from synapse_decisions.judging.judge import abstaining
from synapse_decisions.retrieval.queries import Search


def beyond_citations(cited: Answer, anywhere: Answer) -> Answer:
    """A sentence's answer, from that of the sources which it cites and that of all the sources."""
    if not _leans_to_support(anywhere):
        return anywhere
    if not _leans_to_support(cited):
        return _miscited(anywhere, "What it cites does not support it")
    return cited if anywhere.value == "supports" else anywhere


def with_citations_checked(answer: Answer, search: Search, cited: Sequence[str | None]) -> Answer:
    """Each cited source must exist, and must at least bear on the sentence."""
    if not cited or not _leans_to_support(answer):
        return answer
    if None in cited:
        return _miscited(answer, "It cites a source that was not given")
    matches = search.matches
    bears = matches.own.any(axis=1) | (matches.similarity >= LEAST_SIMILARITY)
    quoted = {one.source for one in answer.evidence}
    if idle := [
        one for one in cited if one not in quoted and not bears[search.corpus.sentences_of([one])].any()
    ]:
        return _miscited(answer, f"It cites {listed(idle)}, which says nothing of it")
    return answer


def _leans_to_support(answer: Answer) -> bool:
    if answer.probabilities and not answer.vetoed:
        return likeliest(answer.probabilities) == "supports"
    return answer.value == "supports"


def _miscited(answer: Answer, fault: str) -> Answer:
    sources = listed(dict.fromkeys(one.source for one in answer.evidence))
    evidence = tuple(structs.replace(one, role="supports") for one in answer.evidence)
    detail = f"{fault}. The support is in the source with the id {sources}."
    return structs.replace(abstaining(answer, "wrong_citation", detail), evidence=evidence)
