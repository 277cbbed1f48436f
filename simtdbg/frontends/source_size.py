"""The limit on the size of one source file, which the command line and every front end enforce."""

from simtdbg.base.errors import UnsupportedError
from simtdbg.base.source import Span

MAX_SOURCE_SIZE = 8 * 1024 * 1024  # bytes in one file


def too_large(name: str, span: Span | None) -> UnsupportedError:
    """Returns the error for a file that is over the limit."""
    return UnsupportedError(f"'{name}' is larger than the limit of {MAX_SOURCE_SIZE >> 20} MiB a file", span)
