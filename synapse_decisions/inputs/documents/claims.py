"""A file of many claims."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from synapse_decisions.core.errors import InputError, input_errors_at
from synapse_decisions.core.questions import Relation
from synapse_decisions.core.values import is_blank
from synapse_decisions.inputs.records import read_strictly
from synapse_decisions.text.claims import statements

TABLES = frozenset({".csv", ".tsv", ".jsonl", ".ndjson", ".json", ".xlsx"})


class Claim(NamedTuple):
    text: str
    line: int = 1
    id: Any = None
    question: Any = None


def load_claims(path: Path, encoding: str, read_text: Callable[[Path, str], str]) -> list[Claim]:
    """A table's `claim` field, or else each line with text on it. One bad claim refuses the whole file."""
    if path.suffix.lower() in TABLES:
        records = (record for _, record in read_strictly(path, ["claim"], ["id", "question"], encoding))
        claims = [
            Claim(one.values.get("claim") or "", one.line, one.values.get("id"), one.values.get("question"))
            for one in records
        ]
    else:
        lines = enumerate(re.split(r"\r\n?|\n", read_text(path, encoding)), 1)
        claims = [Claim(line.strip(), number) for number, line in lines if not is_blank(line)]
    if not claims:
        raise InputError(f"{path} holds no claims. Write one on each line.")
    for claim in claims:
        with input_errors_at(f"Line {claim.line} of {path}:"):
            Relation(claim.text, claim.question)
            statements(claim.text)
    return claims
