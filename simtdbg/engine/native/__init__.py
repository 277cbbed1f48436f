"""Turns the core into machine code. No other package knows LLVM."""
