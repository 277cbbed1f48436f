"""The `--json` option, which several commands share."""

import json
from argparse import ArgumentParser
from pathlib import Path

from simtdbg.base.cache import write_whole
from simtdbg.base.errors import UsageError


def add_json_option(parser: ArgumentParser) -> None:
    parser.add_argument("--json", type=Path, metavar="PATH", help="write the report as JSON too")


def write_json(path: Path, report: object, indent: int | None = 1) -> None:
    """A file gets the whole report or stays as it was. A link, a device or a pipe is written through."""
    text = json.dumps(report, indent=indent) + "\n"
    try:
        if path.is_symlink() or (path.exists() and not path.is_file()):
            path.write_text(text)
        else:
            write_whole(path, text.encode())
    except OSError as error:
        raise UsageError(f"cannot write {path}: {error.strerror}") from None
