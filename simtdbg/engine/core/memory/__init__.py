"""The arena's heap, and the way from a pointer to its bytes."""
