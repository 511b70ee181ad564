"""Fitting a question to labels, and certifying a threshold. Applying a fit is in `judging.fit`."""
