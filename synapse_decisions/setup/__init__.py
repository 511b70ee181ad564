"""Setting a machine up: pulling models, pinning the provider file and diagnosing it."""
