"""Looks at instructions before they run, for the debugger's traps and the profiler's counters."""
