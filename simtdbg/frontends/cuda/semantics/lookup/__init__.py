"""Finds what a name stands for: in scopes, in parameter packs and in other files. Also checks access."""
