"""Runs the command line, for `python -m simtdbg`."""

import sys

from simtdbg.cli.main import main

sys.exit(main())
