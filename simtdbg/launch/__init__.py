"""One kernel's launch without host code, as `--launch` and the Python API make it."""
