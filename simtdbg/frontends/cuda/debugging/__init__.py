"""Debug information in both directions: written from the compiler's scopes, and read back into new ones.

Reading it back is how a debugger's expression is compiled without the program's sources.
"""
