"""Estimating a text's tokens without a tokenizer."""

import re

TOKEN = re.compile(r"[A-Za-z]{1,9}|[\u00c0-\u052f]{1,3}|\d{1,3}|[_.=*-]{1,4}|\S")
SAMPLE_CHARACTERS = 10_000
HYPOTHESIS_TOKENS = 12
"""The usual length of the statement that a typed question becomes."""


def estimate_tokens(text: str) -> int:
    """Close to a real tokenizer's count on prose. A long text is taken to go on as it begins."""
    tokens = len(TOKEN.findall(text, 0, SAMPLE_CHARACTERS))
    return tokens * max(len(text), SAMPLE_CHARACTERS) // SAMPLE_CHARACTERS
