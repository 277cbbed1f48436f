import sys

from simtdbg.cli.main import main

sys.exit(main())
