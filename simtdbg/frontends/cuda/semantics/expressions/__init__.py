"""Reads expressions into the typed tree.

`expressions.py` is the way in, and the rest handle one construct each.
"""
