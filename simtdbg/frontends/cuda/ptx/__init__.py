"""Translates inline PTX to CUDA C++ expressions, which `semantics/statements/assembly.py` then analyses.

An instruction that is not known exactly is reported as unsupported, by name.
"""

from simtdbg.frontends.cuda.ptx import arithmetic, memory, warps

INSTRUCTIONS = arithmetic.INSTRUCTIONS | memory.INSTRUCTIONS | warps.INSTRUCTIONS
