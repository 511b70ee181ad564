"""Judging whole files: running, resuming, re-judging and exporting."""
