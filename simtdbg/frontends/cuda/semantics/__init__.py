"""Semantic analysis: reads tokens, resolves names, types, overloads and templates, and builds a typed tree.

The folders are layers, and each imports only from those before it: `model`, `classes`, `lookup`,
`conversions`, `types`, `expressions`, `declarations`, `statements`, `templates`. Where C++ makes a lower
layer need a higher one, it calls the `Analyzer` of `model/analyzer.py`, which `analysis.py` implements.
"""
