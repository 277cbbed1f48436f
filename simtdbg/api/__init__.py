"""The Python API. Its public names are attributes of `simtdbg` itself."""
