"""Turning pairs of text into token ids, with nothing cut and nothing read as a control token."""

import re
from collections.abc import Sequence
from pathlib import Path

from tokenizers import Encoding, Regex, Tokenizer, models, pre_tokenizers

Pair = tuple[str, str | None]
"""A premise and a hypothesis, or one text to embed."""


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

    def encode(self, pairs: Sequence[Pair]) -> list[Encoding]:
        return [self._tokenizer.encode(first, second) for first, second in pairs]

    def unread(self, pair: Pair, encoding: Encoding) -> list[float]:
        """For each text, the share of its letters and digits, or else symbols, that the model cannot see."""
        tokens = list(zip(encoding.ids, encoding.sequence_ids, encoding.offsets, strict=True))
        shares = []
        for index, text in enumerate(pair):
            spans = [
                (token, text[start:end]) for token, side, (start, end) in tokens if side == index and text
            ]
            lost = "".join(span for token, span in spans if token in self._unknown)
            if text is None or (spans and not lost):
                shares.append(0.0)
            elif not spans:
                shares.append(1.0)
            elif letters := sum(map(str.isalnum, text)):
                shares.append(min(1.0, sum(map(str.isalnum, lost)) / letters))
            else:
                shares.append(min(1.0, len(lost) / len("".join(text.split()) or text)))
        return shares
