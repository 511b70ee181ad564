"""Checking claims against files and folders."""
