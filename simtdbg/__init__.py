"""A visual debugger for CUDA that needs no GPU."""
