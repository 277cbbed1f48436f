"""Reads IR that is written by hand, in the notation of `printer.py`. docs/internals/ir.md has an example.

It lets a test give the passes or the engine exactly the instructions that it means, with no front end.
"""
