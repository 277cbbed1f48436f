"""Restricted Python, and its translator to machine code. The engine and the profiler are written in it."""
