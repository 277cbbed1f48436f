"""Launches one kernel without host code, as `--launch` and the Python API do."""
