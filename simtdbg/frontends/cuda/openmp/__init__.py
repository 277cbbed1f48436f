"""Rewrites OpenMP's directives as plain C++ that calls include/library/c/openmp.h.

It works on the preprocessor's tokens, so no later stage knows of OpenMP. A parallel region becomes a lambda
that captures by reference, and a private variable a declaration that hides the original.
"""

from simtdbg.frontends.cuda.openmp.constructs import rewrite
from simtdbg.frontends.cuda.openmp.directives import calls_openmp

__all__ = ["calls_openmp", "rewrite"]
