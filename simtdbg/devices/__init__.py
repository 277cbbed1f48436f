"""The GPU models, which are TOML files, and the rules of occupancy and memory that follow from
their numbers.
"""
