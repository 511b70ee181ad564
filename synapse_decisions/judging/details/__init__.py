"""Comparing the figures and names of a claim with those of its source, for the guards and the judge."""
