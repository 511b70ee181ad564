"""Where the clone keeps its files."""

from pathlib import Path

from synapse_decisions.config.environment import Environment

ROOT = Path(__file__).parents[2]
USER_HOME = Environment.read().home
