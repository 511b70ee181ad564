"""The command line. Each command parses, calls and renders."""
