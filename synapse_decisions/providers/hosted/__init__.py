"""Providers that send text off the machine, where the owner has consented."""
