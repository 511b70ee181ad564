"""Tools for agents, over the Model Context Protocol. Files go in by path, and their text stays out."""
