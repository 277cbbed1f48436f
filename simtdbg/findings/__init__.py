"""Turns the engine's raw faults into findings in the user's own names.

Each kind has a function that explains it.
"""
