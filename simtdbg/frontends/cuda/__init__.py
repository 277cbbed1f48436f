"""The CUDA C++ and C front end. `driver.py` runs its stages in order.

`preprocessor` makes tokens, `syntax` finds their structure, `semantics` builds a typed tree, `lowering` turns
one function's tree into IR, and `linking` drives lowering over the whole program. `constexpr` computes while
compiling. docs/internals/frontend.md has the design.
"""
