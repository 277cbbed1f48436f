"""Optimises the front end's IR for the engine, without losing anything that a debugger shows.

Start at `pipeline`.
"""
