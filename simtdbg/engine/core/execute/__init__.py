"""The interpreter, and the instructions for arithmetic and control flow."""
