"""The data of semantic analysis: types, entities, scopes and the typed tree.

Every other layer builds on it.
"""
