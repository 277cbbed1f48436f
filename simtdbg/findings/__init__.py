"""Turns the engine's raw faults into findings in the user's own names."""
