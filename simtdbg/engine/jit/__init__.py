"""The just-in-time compiler, which turns hot bytecode into machine code through LLVM."""
