"""Finds broken rules of C++ and of CUDA's library, such as overflow and a subscript past its row."""
