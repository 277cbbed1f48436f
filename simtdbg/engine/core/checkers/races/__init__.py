"""Finds data races, by happens-before order."""
