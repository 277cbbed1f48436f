"""Compiles each of a program's files by itself, keeps the results on disk, and links them.

`compiler` makes a file's object code, `units` caches that, `linker` joins objects, and `compilation` answers
requests with the three. Only `compiler` imports the rest of the front end, which a cached file never needs.
docs/internals/linking.md has the design.
"""

from simtdbg.frontends.cuda.separate.compilation import check_alone, compile_files

__all__ = ["check_alone", "compile_files"]
