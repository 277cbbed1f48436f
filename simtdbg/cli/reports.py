"""The `--json` option, which several commands share."""

import json
from argparse import ArgumentParser
from pathlib import Path

from simtdbg.errors import UsageError


def add_json_option(parser: ArgumentParser) -> None:
    parser.add_argument("--json", type=Path, metavar="PATH", help="write the report as JSON too")


def write_json(path: Path, report: object) -> None:
    try:
        path.write_text(json.dumps(report, indent=1) + "\n")
    except OSError as error:
        raise UsageError(f"cannot write {path}: {error.strerror}") from None
