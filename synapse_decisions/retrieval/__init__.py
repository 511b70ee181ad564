"""Indexing sources, searching them, choosing passages and quoting them."""

PASSAGES_VERSION = 5
"""Raise it with any change to which passages are chosen, or how they combine. Long fits then lapse."""
