"""Restricted Python, and its translator to machine code.

The engine's core and the profiler are written in it.
"""
