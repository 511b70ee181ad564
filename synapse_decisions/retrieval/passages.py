"""Choosing the few passages that a model reads. Their number never depends on the length of the sources."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from synapse_decisions.core.evidence import Evidence, Role
from synapse_decisions.core.limits import MAX_PAIR_TOKENS
from synapse_decisions.retrieval.index import ANTECEDENT, HEADING, IS_HEADING, LEAD, PARAGRAPH, TOKENS
from synapse_decisions.retrieval.search import WORDS_WEIGHT, Corpus, Matches
from synapse_decisions.text.anaphora import takes_back
from synapse_decisions.text.language import FUNCTION_WORDS
from synapse_decisions.text.tables import RULE, row_as_text
from synapse_decisions.text.tokens import estimate_tokens
from synapse_decisions.text.withdrawn import needs_withdrawn, without_withdrawn
from synapse_decisions.text.words import WORD, content_stems, stem, words_of

FOCUSED_TOKENS, WIDE_TOKENS, WINDOW_TOKENS = 200, 240, 160
CANDIDATES = 30
MAX_RIVALS = 2
RIVAL_GAP, WIDE_GAP = 0.2, 0.35
"""How far below the best sentence's score another may be, to be judged by itself or to be read beside it."""
WIDE_SENTENCES = 8
PADDED_SENTENCES, PADDED_TOKENS = 11, 290
"""For a claim, the wide passage is filled up to these with the best sentences of its own source."""
MAX_OTHERS, OTHERS_SIMILARITY = 5, 0.2
"""How many more sentences are read for a denial, and how near in meaning to the claim each must be."""
LEAST_GAIN, LEAST_SIMILARITY = 0.02, 0.2
NEIGHBOURS = 2
"""On each side of a supporting sentence, so many may hold a condition on it."""
SAID_SHARE = 0.5


class Passage(NamedTuple):
    sentences: tuple[int, ...]
    """In the order of the sources, with their headings and lead-ins."""
    seed: int
    text: str


class PassageSelection(NamedTuple):
    focused: list[Passage]
    """The best sentence, with others that hold the words which it lacks. Then its rivals, each alone."""
    wide: Passage
    """The best sentences together."""
    others: Sequence[Passage] = ()

    @property
    def alternatives(self) -> list[Passage]:
        """The single sentences besides the best, any of which might deny the claim."""
        return [*self.focused[1:], *self.others]


def room_beside(claim: str) -> int:
    return MAX_PAIR_TOKENS - 40 - estimate_tokens(claim)


def select(corpus: Corpus, matches: Matches, room: int, *, padded: bool = False) -> PassageSelection:
    """A passage is within `room` estimated tokens, unless its seed and that one's lead-in are past it."""
    contexts = {one: _with_context(corpus, one, room) for one in _ranked(corpus, matches)}
    best, *rest = contexts
    behind = {one: matches.scores[best] - matches.scores[one] for one in rest}
    focused = [_completed(corpus, matches, best, contexts, min(room, FOCUSED_TOKENS))]
    for seed in rest:
        seeds = {passage.seed for passage in focused}
        if len(seeds) > MAX_RIVALS:
            break
        near = behind[seed] < RIVAL_GAP + _in_dispute(matches, best, seed)
        if near and not corpus.table[seed, IS_HEADING] and seeds.isdisjoint(contexts[seed]):
            focused.append(_passage(corpus, matches, contexts[seed], seed))
    wide = set(contexts[best])
    for one in rest[: WIDE_SENTENCES - 1]:
        if behind[one] < WIDE_GAP and _tokens(corpus, wide | contexts[one]) <= min(room, WIDE_TOKENS):
            wide = wide | contexts[one]
    if padded:
        # A condition or a correction often stands beside the best sentence, and shares no word with it.
        wide |= (
            set(focused[0].sentences) if _tokens(corpus, {*wide, *focused[0].sentences}) <= room else set()
        )
        for one in (best + 1, best - 1, *rest[:PADDED_SENTENCES]):
            is_beside = 0 <= one < len(corpus.table) and corpus.owner[one] == corpus.owner[best]
            grown = wide | contexts.get(one, {one})
            wide = grown if is_beside and _tokens(corpus, grown) <= min(room, PADDED_TOKENS) else wide
    return PassageSelection(focused, _passage(corpus, matches, wide, best))


def others(corpus: Corpus, matches: Matches, room: int, read: Sequence[Passage]) -> list[Passage]:
    """More sentences on the claim's subject, each alone. A denial may share no word with the claim."""
    best, seeds = read[0].seed, {passage.seed for passage in read}
    said = {*words_of(corpus.text(best)), *matches.words}
    follows = corpus.follows(best, best + 1)
    found = []
    for one in dict.fromkeys([best + 1] * follows + _ranked(corpus, matches)):
        is_near = matches.similarity[one] >= OTHERS_SIMILARITY or matches.own[one, :1].any()
        is_near = is_near or (follows and one == best + 1)  # A correction often comes straight after.
        # A sentence with no word of its own only repeats the best one.
        if (
            is_near
            and one not in seeds
            and not corpus.table[one, IS_HEADING]
            and not said.issuperset(words_of(corpus.text(one)))
        ):
            found.append(_passage(corpus, matches, _with_context(corpus, one, room), one))
        if len(found) == MAX_OTHERS:
            break
    return found


def surroundings(
    corpus: Corpus, matches: Matches, passage: Passage, room: int, said: Collection[str]
) -> Passage:
    """The passage with its seed's neighbours in the paragraph, up to one that the claim passes on itself.

    `said` holds the claim's stems. An answer that repeats a condition is not faulted for that condition.
    """
    chosen, seed, own = set(passage.sentences), passage.seed, set(content_stems(passage.text))
    for step in (1, -1):
        for one in range(seed + step, seed + step * (NEIGHBOURS + 1), step):
            if one in chosen:
                continue
            if not (0 <= one < len(corpus.table) and corpus.share_paragraph(seed, one)):
                break
            new = set(content_stems(corpus.text(one))) - own
            is_said = new and len(new.intersection(said)) >= SAID_SHARE * len(new)
            if is_said or _tokens(corpus, {*chosen, one}) > room:
                break
            chosen.add(one)
    return _passage(corpus, matches, chosen, seed)


def _in_dispute(matches: Matches, best: int, other: int) -> float:
    """A sentence that disagrees lacks the very word in dispute. This is what that word may have cost it."""
    lacking, shared = matches.hits[best] & ~matches.hits[other], matches.hits[best] & matches.hits[other]
    return (
        WORDS_WEIGHT * float((matches.weights * lacking).max(initial=0))
        if shared.sum() > lacking.sum()
        else 0
    )


def _ranked(corpus: Corpus, matches: Matches) -> list[int]:
    """The best sentences, less repeats, which would crowd out one that disagrees."""
    seen: dict[str, int] = {}
    for one in map(int, np.argsort(-matches.scores.round(3), kind="stable")):
        if matches.scores[one] == -np.inf:
            break
        seen.setdefault(" ".join(map(corpus.text, (one, *corpus.linked(one, HEADING, 1)))), one)
        if len(seen) == CANDIDATES:
            break
    return list(seen.values())


def _with_context(corpus: Corpus, sentence: int, room: int) -> set[int]:
    """A sentence with its lead-in, and as room allows its heading and the neighbours that it is tied to."""
    found = {sentence, *corpus.linked(sentence, LEAD, 1)}
    wanted = [*corpus.linked(sentence, HEADING, 1), *corpus.linked(sentence, ANTECEDENT, 1)]
    after = sentence + 1
    if after < len(corpus.table) and corpus.table[after, ANTECEDENT] == sentence:
        wanted += [after] if takes_back(corpus.text(after)) else []
    for one in wanted:
        if _tokens(corpus, {*found, one}) <= room:
            found.add(one)
    return found


def _completed(
    corpus: Corpus, matches: Matches, seed: int, contexts: Mapping[int, set[int]], room: int
) -> Passage:
    """The seed, and whatever brings the most of the query's words that are still missing."""
    chosen = set(contexts[seed])
    for parent in corpus.linked(seed, HEADING, 2)[1:]:
        if matches.own[parent].any() and _tokens(corpus, {*chosen, parent}) <= room:
            chosen.add(parent)
    while True:
        missing = matches.weights * ~matches.own[list(chosen)].any(axis=0)
        gains = {
            one: _gain(corpus, matches, seed, one, missing * matches.hits[one])
            for one, context in contexts.items()
            if one not in chosen and _tokens(corpus, chosen | context) <= room
        }
        if max(gains.values(), default=0) < LEAST_GAIN:
            return _passage(corpus, matches, chosen, seed)
        chosen |= contexts[max(gains, key=gains.__getitem__)]


def _gain(corpus: Corpus, matches: Matches, seed: int, other: int, brought: NDArray[np.float64]) -> float:
    """A word in an unrelated sentence is chance, and would make a passage seem to hold more than it does."""
    similarity = float(matches.similarity[other])
    related = (
        corpus.share_paragraph(seed, other) or similarity > LEAST_SIMILARITY or matches.hits[other].sum() > 1
    )
    if corpus.owner[seed] != corpus.owner[other]:
        # A name that the two share may be the link of a chain: A is made by B, and B is in C.
        related = np.count_nonzero(brought) > 1 or bool(
            brought.any() and _names(corpus, seed) & _names(corpus, other)
        )
    return float(brought.sum()) * (0.3 + similarity) if related else 0.0


def _names(corpus: Corpus, sentence: int) -> set[str]:
    return {
        word
        for word in WORD.findall(corpus.text(sentence))
        if word.istitle() and word.lower() not in FUNCTION_WORDS
    }


def _tokens(corpus: Corpus, sentences: Iterable[int]) -> int:
    return int(corpus.table[list(sentences), TOKENS].sum())


def _passage(corpus: Corpus, matches: Matches, sentences: Iterable[int], seed: int) -> Passage:
    ordered, about = tuple(sorted(sentences)), set(map(stem, matches.words))
    shown = (_shown(corpus, one, about) for one in ordered)
    return Passage(ordered, seed, "\n".join(filter(None, shown)) or corpus.text(seed))


def _shown(corpus: Corpus, sentence: int, about: Collection[str] = ()) -> str:
    text = corpus.text(sentence)
    if corpus.table[sentence, IS_HEADING]:
        return text.lstrip("# ").rstrip("=- ") or text
    if text.startswith("|") and (header := _header_of(corpus, sentence)) is not None:
        return "" if header == sentence else row_as_text(text, corpus.text(header), about)
    return text


def _header_of(corpus: Corpus, row: int) -> int | None:
    """The first row of its table, if a rule under that marks it as a header."""
    [first] = corpus.linked(row, LEAD, 1) or [row]
    is_header = (
        corpus.text(first).startswith("|")
        and first + 1 < len(corpus.table)
        and RULE.match(corpus.text(first + 1))
    )
    return first if is_header else None


def windows(corpus: Corpus, room: int = WINDOW_TOKENS) -> Iterator[range]:
    """Runs of whole sentences that tile the sources. One that is half full ends with its paragraph."""
    start = tokens = 0
    rows, owners = corpus.table.tolist(), corpus.owner.tolist()
    for number, row in enumerate(rows):
        opens = row[PARAGRAPH] != rows[number - 1][PARAGRAPH] and not rows[number - 1][IS_HEADING]
        full = tokens + row[TOKENS] > room or (opens and tokens > room / 2)
        if number > start and (full or owners[number] != owners[start]):
            yield range(start, number)
            start, tokens = number, 0
        tokens += row[TOKENS]
    yield range(start, len(rows))


def best_windows(corpus: Corpus, matches: Matches, most: int, room: int) -> list[Passage]:
    """All the windows if they are no more than `most`, or else those with the best match."""
    scores = matches.scores
    ranked = sorted(
        windows(corpus, min(room, WINDOW_TOKENS)), key=lambda run: -scores[run.start : run.stop].max()
    )
    return [
        _passage(
            corpus,
            matches,
            {*run, *_with_context(corpus, run.start, room // 2)},
            max(run, key=scores.__getitem__),
        )
        for run in ranked[:most]
    ]


def rests_on_withdrawn_text(corpus: Corpus, passage: Passage, claim: str) -> bool:
    """Whether a passage has a word of the claim only where Markdown strikes it out or comments it out."""
    written, standing = [], []
    for owner, sentences in groupby(passage.sentences, corpus.owner.__getitem__):
        masked = without_withdrawn(text := corpus.sources[owner].text)
        for _, start, end in map(corpus.span, sentences):
            written.append(text[start:end])
            standing.append(masked[start:end])
    return needs_withdrawn(claim, " ".join(written), " ".join(standing))


def quotes(corpus: Corpus, passage: Passage, role: Role) -> list[Evidence]:
    """One for each unbroken stretch, with the seed's first. A heading is named, not quoted."""
    headings = {heading for one in passage.sentences for heading in corpus.linked(one, HEADING, 2)}
    body = [one for one in passage.sentences if one not in headings] or [passage.seed]
    stretches = groupby(enumerate(body), lambda pair: (pair[1] - pair[0], corpus.owner[pair[1]]))
    runs = [[one for _, one in stretch] for _, stretch in stretches]
    found = []
    for run in sorted(runs, key=lambda run: passage.seed not in run):
        (source, start, _), (_, _, end) = corpus.span(run[0]), corpus.span(run[-1])
        above = " > ".join(_shown(corpus, one) for one in reversed(corpus.linked(run[0], HEADING, 2)))
        found.append(source.quote(start, end, role, above or None))
    return found
