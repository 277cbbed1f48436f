"""Loads IR into a machine as bytecode, and maps addresses and pointers back to the IR."""
