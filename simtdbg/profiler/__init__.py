"""Explains why a kernel is slow, with exact counts for each line and a time estimated by replaying one SM.

`profiler` collects the counts. `selection`, `regions` and `list_scheduling` work out what a real compiler
would issue, and `scheduler` replays that. `advice`, `text` and `report` present the result.
"""
