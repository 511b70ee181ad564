"""The owner-private provider file, and the one place that reads the environment."""
