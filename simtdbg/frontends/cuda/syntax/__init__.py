"""Finds the structure that tokens have whatever their names mean: brackets, declarations and statements.

C++ cannot be parsed further without name lookup, so `semantics` reads the rest straight from the tokens.
"""
