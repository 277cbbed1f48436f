"""CUDA source to IR: preprocessing, parsing, names and types, lowering."""
