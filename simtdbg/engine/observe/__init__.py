"""What a debugger uses: views of warps, expressions, and traps."""
