"""The bits of a pointer, which front ends and the engine must agree on.

A pointer holds its allocation's id above an offset, so an overrun still names the array that it left.
"""

OFFSET_BITS = 40
BIAS = 1 << (OFFSET_BITS - 1)  # added to the offset, so that `p[-1]` keeps the id

FIRST_STATIC_ID = 1 << 15  # lower ids name the declarations of locals
FIRST_DYNAMIC_ID = 1 << 18  # lower ids name functions, static variables and strings
MAX_IDS = 1 << 22
