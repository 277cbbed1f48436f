"""Instantiates templates, by reading their tokens again with the parameters bound to arguments.

There is no tree with dependent names. Lower layers reach this one through the `Analyzer`.
"""
