"""Why a kernel is slow: exact counts per line, and time estimated by replaying one SM's warps."""
