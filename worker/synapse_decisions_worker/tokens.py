"""Turning pairs of text into token ids, with nothing cut and nothing read as a control token."""

import re
from collections import OrderedDict
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from tokenizers import Encoding, Regex, Tokenizer, models, pre_tokenizers

Pair = tuple[str, str | None]
"""A premise and a hypothesis, or one text to embed."""
_NOT_LATIN = re.compile(
    r"[^\W\d_\x00-\u036f\u1d00-\u2bff\ua720-\ua7ff\ufb00-\ufb06\uff00-\uff5f\U0001d400-\U0001d7ff]"
)
MOST_FOREIGN = 0.2
"""Of a text's letters, and of a vocabulary's words. Up to this, they are symbols and quoted names."""
VOCABULARY_STRIDE = 16
MOST_HELD, LONGEST_HELD = 4096, 384
"""Pairs are held from when they are measured until they run, so that each is tokenised once."""
Tokens = tuple[list[int], list[int]]
"""A pair's token ids, and the text that each belongs to."""


class PairTokenizer:
    def __init__(self, model_dir: Path) -> None:
        tokenizer = Tokenizer.from_file(str(model_dir / "tokenizer.json"))
        tokenizer.no_truncation()
        tokenizer.no_padding()
        tokenizer.encode_special_tokens = True
        special = {
            i: token.content for i, token in tokenizer.get_added_tokens_decoder().items() if token.special
        }
        self._unknown = {i for i, name in special.items() if name.lower() in ("[unk]", "<unk>")}
        if special and isinstance(tokenizer.model, models.Unigram):
            # A Unigram vocabulary holds "[SEP]" as an ordinary piece too, so break such text apart first.
            openings = "|".join(f"{re.escape(name[0])}(?={re.escape(name[1:])})" for name in special.values())
            steps = [tokenizer.pre_tokenizer, pre_tokenizers.Split(Regex(openings), "isolated")]
            tokenizer.pre_tokenizer = pre_tokenizers.Sequence([step for step in steps if step is not None])
        self._tokenizer = tokenizer
        self._held: OrderedDict[Pair, Tokens] = OrderedDict()

    def encode(self, pairs: Sequence[Pair]) -> list[Encoding]:
        return [self._tokenizer.encode(first, second) for first, second in pairs]

    def measure(self, pairs: Sequence[Pair]) -> list[list[float]]:
        """For each pair: its tokens, then the unread share of each text. They are held for `take`."""
        sizes = []
        for pair, encoding in zip(pairs, self.encode(pairs), strict=True):
            sizes.append([len(encoding), *self.unread(pair, encoding)])
            if len(encoding) <= LONGEST_HELD:
                self._held[pair] = encoding.ids, encoding.type_ids
        while len(self._held) > MOST_HELD:
            self._held.popitem(last=False)
        return sizes

    def take(self, pair: Pair) -> Tokens:
        """A pair's tokens, which are then no longer held."""
        if held := self._held.pop(pair, None):
            return held
        [encoding] = self.encode([pair])
        return encoding.ids, encoding.type_ids

    @cached_property
    def _knows_only_latin(self) -> bool:
        """Such a vocabulary may spell other scripts, letter by letter, but its model cannot read them."""
        sample = range(0, self._tokenizer.get_vocab_size(), VOCABULARY_STRIDE)
        pieces = [self._tokenizer.decode([token]) for token in sample]
        return sum(_foreign_share(piece) > 0 for piece in pieces) <= MOST_FOREIGN * len(pieces)

    def unread(self, pair: Pair, encoding: Encoding) -> list[float]:
        """For each text, the share of its letters and digits, or else symbols, that the model cannot see."""
        ids, sides = encoding.ids, encoding.sequence_ids
        is_plain = all(text is None or (text.isascii() and side in sides) for side, text in enumerate(pair))
        if is_plain and self._unknown.isdisjoint(ids):
            return [0.0, 0.0]
        tokens = list(zip(ids, sides, encoding.offsets, strict=True))
        shares = []
        for index, text in enumerate(pair):
            spans = [
                (token, text[start:end]) for token, side, (start, end) in tokens if side == index and text
            ]
            lost = "".join(span for token, span in spans if token in self._unknown)
            if text and (foreign := _foreign_share(text)) > MOST_FOREIGN and self._knows_only_latin:
                shares.append(foreign)
            elif text is None or (spans and not lost):
                shares.append(0.0)
            elif not spans:
                shares.append(1.0)
            elif letters := sum(map(str.isalnum, text)):
                shares.append(min(1.0, sum(map(str.isalnum, lost)) / letters))
            else:
                shares.append(min(1.0, len(lost) / len("".join(text.split()) or text)))
        return shares


def _foreign_share(text: str) -> float:
    """The share of its letters that form words in another script than Latin. The α of TNF-α forms none."""
    if text.isascii():
        return 0.0
    counts = (len(_NOT_LATIN.findall(word)) for word in text.split())
    foreign = sum(count for count in counts if count > 1)
    return foreign and foreign / sum(map(str.isalnum, text))
