"""The bounds that hold for every request."""

MAX_TEXT_BYTES = 8 * 1024
"""For each side of a pair, in UTF-8."""
MAX_PAIR_TOKENS = 384
"""For both sides together, with the model's own special tokens."""
MAX_CALLS = 8
MAX_CALL_MS = 15_000
MAX_OPERATION_MS = 25_000
MAX_LONG_MS = 600_000
"""For one long reading, unless the caller sets another."""
MAX_TIMEOUT_MS = 10**12
"""The most that a caller may set."""
MAX_INPUT_BYTES = 32 * 1024 * 1024
"""For a file that is read whole."""


MAX_CHARACTERS = 20_000_000
"""For all the sources of one request."""
