"""Messages for a server's callers, who can pass no flag and cannot change its configuration."""

import sys
import traceback

OPERATORS_REMEDIES = {
    "no_scope": "only the operator can give it one, by setting `serving.scope` to one of {allowed}.",
    "server_ceiling": "It is the operator's `serving.max_usd`. Use a local provider.",
    "offline": "The operator started this server offline.",
    "too_many_pairs": "Ask fewer questions at once, or ask the operator to raise the provider's max_pairs.",
    "fit_mode": "It was made {made} `long`. Use the same mode, or ask the operator for another fit.",
}


def logged_failure(where: str, error: Exception) -> str:
    """Log an unforeseen error without its words, which may quote the text. Return what the caller is told."""
    frames = "".join(traceback.format_tb(error.__traceback__))
    print(f"{where} failed with {type(error).__name__}:\n{frames}", file=sys.stderr)
    return "The server failed. Its log says where."
