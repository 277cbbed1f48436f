"""Turns the typed tree of one function into IR, for the host or for the device.

`prologues.lower` is the way in. Anything outside the function is reached through the `Symbols` protocol.
"""
