"""The probability of each answer, from the log-probabilities of the tokens that a chat model wrote."""

import json
import math
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import Annotated

from msgspec import Meta, Struct, field

LEAST_SHARE = 0.05
"""Where less of the probability than this spells any answer, the schema forced one, and the rest is doubt."""
_STRING = re.compile(rb'"(?:[^"\\]|\\.)*+"')


class Candidate(Struct, frozen=True):
    token: str
    logprob: float | None = None
    """llama.cpp writes null for minus infinity."""
    raw: list[Annotated[int, Meta(ge=0, le=255)]] | None = field(name="bytes", default=None)
    """A token may hold only a part of a character, which its text cannot show."""

    @property
    def data(self) -> bytes:
        return bytes(self.raw) if self.raw else self.token.encode()

    @property
    def probability(self) -> float:
        return 0.0 if self.logprob is None else math.exp(min(0.0, self.logprob))


class Token(Candidate, frozen=True):
    top_logprobs: list[Candidate] | None = None


def distributions(
    content: str, tokens: Sequence[Token], keys: Mapping[str, Sequence[str]]
) -> dict[str, dict[str, float]]:
    """For each field of a JSON object of strings, the probability of each of its `keys`.

    A field is left out if the tokens do not show its alternatives.
    """
    text, written = b"".join(token.data for token in tokens), content.strip().encode()
    # A model's thinking may come before the object, and an end marker after it.
    if (offset := text.rfind(written)) < 0:
        return {}
    ends = list(accumulate(len(token.data) for token in tokens))
    strings, found = list(_STRING.finditer(text, offset, offset + len(written))), {}
    for field_name, value in zip(strings[::2], strings[1::2], strict=True):
        name, start = json.loads(field_name[0]), value.start()
        steps = [
            (end - len(token.data), token)
            for end, token in zip(ends, tokens, strict=True)
            if end > start and end - len(token.data) < value.end()
        ]
        texts = {key: text[:start] + json.dumps(key, ensure_ascii=False).encode() for key in keys[name]}
        if text.startswith(texts[json.loads(value[0])]) and (shares := _walk(steps, texts)):
            found[name] = shares
    return found


def _walk(steps: Sequence[tuple[int, Token]], texts: Mapping[str, bytes]) -> dict[str, float] | None:
    """Follow the written tokens. At each, the answers that would go on differently take their share.

    `texts` holds the reply as it would read up to the end of each answer.
    """
    shares, rivals, left = dict.fromkeys(texts, 0.0), list(texts), 1.0
    for place, token in steps:
        if len(rivals) == 1:
            break
        if not token.top_logprobs and all(texts[key].startswith(token.data, place) for key in rivals):
            continue  # Every answer begins so.
        if not token.top_logprobs or not token.probability:
            return None
        listed = defaultdict[bytes, float](float)
        for one in token.top_logprobs:  # Different tokens may have the same text.
            listed[one.data] += one.probability
        least = min(one.probability for one in token.top_logprobs)
        chosen = listed[token.data] = max(listed[token.data], token.probability)
        fitting = {
            data: [
                key for key in rivals if texts[key][place:][: len(data)] == data[: len(texts[key]) - place]
            ]
            for data in listed
        }
        following = fitting.pop(token.data)
        branches = [(listed[data], keys) for data, keys in fitting.items() if 0 < len(keys) < len(rivals)]
        # An answer that no listed token begins may be as likely as the last one listed.
        shown = {key for _, keys in branches for key in keys}.union(following)
        if unlisted := [key for key in rivals if key not in shown]:
            branches.append((min(least, max(0.0, 1 - sum(listed.values()))), unlisted))
        # Servers report probabilities from before the schema was applied, so other tokens do not count.
        total = chosen + sum(probability for probability, _ in branches)
        if total < LEAST_SHARE and len(following) < len(rivals):
            branches.append((LEAST_SHARE - total, rivals))
            total = LEAST_SHARE
        for probability, keys in branches:
            for key in keys:
                shares[key] += left * probability / total / len(keys)
        rivals, left = following, left * chosen / total
    shares[rivals[0]] += left
    return {key: min(1.0, share) for key, share in shares.items()}
