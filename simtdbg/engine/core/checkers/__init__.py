"""The checkers, a folder each. The rest of the core reaches them only through `hooks.py`."""
