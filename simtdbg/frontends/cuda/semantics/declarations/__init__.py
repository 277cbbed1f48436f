"""Reads declarations, and enters their names in scopes. `declarations.py` dispatches to the other modules."""
