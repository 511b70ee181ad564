"""Scoring providers on labelled rows."""
