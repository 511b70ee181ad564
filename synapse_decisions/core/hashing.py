"""Content hashes of values."""

import hashlib

import msgspec

canonical_json = msgspec.json.Encoder(order="sorted").encode


def digest(value: object) -> str:
    """The SHA-256 of a value's JSON form, whatever the order of its keys."""
    return hashlib.sha256(canonical_json(value)).hexdigest()
