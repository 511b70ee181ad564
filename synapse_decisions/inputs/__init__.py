"""Reading the files that users hand in."""
