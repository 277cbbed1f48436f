"""Finds warp-level calls whose mask leaves out the caller."""
