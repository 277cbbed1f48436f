"""Finds accesses to shared memory that an asynchronous copy is still writing."""
