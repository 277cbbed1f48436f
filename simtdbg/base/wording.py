"""Helpers for the sentences that users read."""


def counted(number: int, noun: str) -> str:
    """Returns a number with its noun, such as "1 warp" or "1,024 warps"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
