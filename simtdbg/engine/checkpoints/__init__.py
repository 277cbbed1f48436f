"""Saves and restores a machine's state."""
