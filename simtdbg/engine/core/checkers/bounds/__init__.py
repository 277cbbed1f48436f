"""Finds accesses outside an allocation, misaligned ones, and misuse of freed memory."""
