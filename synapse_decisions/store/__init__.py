"""Runs, cached readings, and the log of decisions and outcomes, on SQLite or PostgreSQL."""
