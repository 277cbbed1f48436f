"""A program's standard streams and files: where it may write, and how all that goes back in time."""
