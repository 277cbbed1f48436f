"""The instructions that access or allocate memory, and their bounds checks."""
