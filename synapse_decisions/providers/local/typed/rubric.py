"""The hash of everything that turns a question and a model's scores into probabilities."""

from functools import cache
from pathlib import Path

from synapse_decisions.core.hashing import digest


@cache
def typed_rubric() -> str:
    """Templates, grammar and constants are this package's source, so no change can keep an old hash."""
    files = [path for path in Path(__file__).parent.iterdir() if path.suffix in (".py", ".toml")]
    return digest({path.name: path.read_text("utf-8") for path in files})
