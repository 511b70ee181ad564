"""The linear probes that ship with the catalogue's classifiers. `bench/calibrations.py` fits them.

A probe is a weight for each number of a pair's hidden state. It says how far one relation can be trusted.
"""

from functools import cache
from pathlib import Path

import msgspec

from synapse_decisions.models.catalogue import catalogue

PROBES = Path(__file__).with_name("linear_probes.json")


@cache
def linear_probes(manifest_sha256: str) -> dict[str, str]:
    """By relation, the weights as little-endian float16 in base64. A model of your own has none."""
    by_name = msgspec.json.decode(PROBES.read_bytes(), type=dict[str, dict[str, str]])
    return next(
        (one for name, one in by_name.items() if catalogue()[name].manifest.sha256 == manifest_sha256), {}
    )
