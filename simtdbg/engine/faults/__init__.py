"""The faults of a run, as Python objects."""
