"""Reads the syntax of types and names: specifiers, declarators, class heads and enumerations."""
