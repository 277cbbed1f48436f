"""Computing while compiling: arithmetic on constants, and an interpreter of IR for constant expressions.

This package knows only the IR. `semantics` folds with its arithmetic, and `linking` runs its interpreter.
"""
