"""Collecting a hosted provider's answers on a synthetic study, within an approved budget."""
