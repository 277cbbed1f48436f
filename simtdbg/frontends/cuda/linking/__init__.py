"""One whole file: resolves declarations to definitions, and lowers whatever a root function reaches.

It owns everything that outlives one function, and provides it to `lowering` as `Symbols`.
"""
