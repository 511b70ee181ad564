"""The read-only port that every decision goes through."""
