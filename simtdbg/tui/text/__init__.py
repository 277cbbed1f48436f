"""Rows of styled text, and the notations for sets of lanes and for their values."""
