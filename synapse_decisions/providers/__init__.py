"""What answers questions. Each provider meets the protocol in `base`."""
