"""Analyses of one function's IR. They change nothing, and the passes, engine and profiler share them."""
