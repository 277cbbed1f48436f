"""Translates inline PTX to CUDA C++ expressions. Whatever is not known exactly is refused by name."""

from simtdbg.frontends.cuda.ptx import arithmetic, memory, warps

INSTRUCTIONS = arithmetic.INSTRUCTIONS | memory.INSTRUCTIONS | warps.INSTRUCTIONS
