"""Owns a machine's memory, and calls the core from Python."""
