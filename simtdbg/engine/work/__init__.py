"""Launches, and the order among the work in streams."""
