"""Finds races between host threads."""
