"""Governed rulesets: evidence from the port, routes from policy, and no action."""
