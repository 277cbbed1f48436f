"""Runs the real command in a process of its own."""

import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]
ADDRESS_SPACE = 4 << 30
PROCESSOR_SECONDS = 30
CAPPED_COMMAND = """
import resource, sys
caps = {caps}
for name, cap in caps.items():
    resource.setrlimit(getattr(resource, "RLIMIT_" + name), (cap, cap))
sys.path.insert(0, {root!r})
from simtdbg.cli.main import main
sys.exit(main())
"""


class Launcher:
    """Runs `simtdbg WORDS...` as a process in `folder`, under caps on memory and time."""

    def __init__(self, folder):
        self.folder = folder

    def start(self, *words, caps=None, **options):
        caps = {"AS": ADDRESS_SPACE, "CPU": PROCESSOR_SECONDS, **(caps or {})}
        command = [sys.executable, "-c", CAPPED_COMMAND.format(caps=caps, root=str(ROOT)), *words]
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen(command, cwd=self.folder, text=True, **(streams | options))

    def run(self, *words, **options):
        with self.start(*words, **options) as process:
            stdout, stderr = process.communicate()
        assert "Traceback" not in (stderr or "")
        return subprocess.CompletedProcess(words, process.returncode, stdout, stderr)

    def on(self, text, *words, **options):
        (self.folder / "a.cu").write_text(text)
        return self.run(*(words or ["check"]), "a.cu", **options)
