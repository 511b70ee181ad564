"""The calibrations for long sources that ship with the catalogue. `bench/documents.py fit` makes them."""

from functools import cache
from pathlib import Path

import msgspec

from synapse_decisions.core.combining import Weighing
from synapse_decisions.models.catalogue import catalogue

SHIPPED = Path(__file__).with_name("weighings.json")


@cache
def shipped_weighings() -> dict[str | None, Weighing]:
    """By manifest hash."""
    by_name = msgspec.json.decode(SHIPPED.read_bytes(), type=dict[str, Weighing])
    return {catalogue()[name].manifest.sha256: weighing for name, weighing in by_name.items()}
