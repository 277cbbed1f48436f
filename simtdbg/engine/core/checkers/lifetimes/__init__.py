"""Finds uses of a local or a temporary after its scope."""
