"""Reading files and folders as sources."""
