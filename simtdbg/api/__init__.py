"""The Python API behind `import simtdbg`: programs, kernels that take numpy arrays, and their results."""
