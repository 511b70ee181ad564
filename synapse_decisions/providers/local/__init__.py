"""The local provider: an NLI model in an isolated worker."""
