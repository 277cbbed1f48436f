"""The C++ preprocessor, the first stage. Every token keeps where it was written and where it was expanded."""

from simtdbg.frontends.cuda.preprocessor.directives import Preprocessor

__all__ = ["Preprocessor"]
