"""Finds arithmetic whose result C++ leaves undefined."""
