"""Reads function bodies into the typed tree. `function_bodies.body_of` is the way in."""
