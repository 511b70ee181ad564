"""The bounds that hold for every request."""

MAX_TEXT_BYTES = 8 * 1024
"""The most UTF-8 bytes in either side of a pair."""
MAX_PAIR_TOKENS = 384
"""The most tokens in both sides together, counting the model's special tokens."""
MAX_CALLS = 8
MAX_CALL_MS = 15_000
MAX_LOCAL_CALL_MS = 60_000
"""A large model on a slow CPU takes about a second for each long pair."""
MAX_OPERATION_MS = 25_000
"""It grows by as much as a local provider's call may outlast `MAX_CALL_MS`."""
MAX_LONG_MS = 600_000
"""The time allowed for one reading in passages, unless the caller sets another."""
MAX_TIMEOUT_MS = 10**12
"""The longest timeout that a caller may set."""
MAX_INPUT_BYTES = 32 * 1024 * 1024
"""The largest file that is read whole."""


MAX_CHARACTERS = 20_000_000
"""The most text in all the sources of one request."""
