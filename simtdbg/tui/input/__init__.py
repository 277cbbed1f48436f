"""Turns keys and clicks into requests, and runs them on the debugger's thread."""
