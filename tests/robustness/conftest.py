import subprocess
import sys

import pytest

from tests.robustness.cases import ROOT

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

collect_ignore_glob = ["*"] if sys.platform != "linux" else []  # the caps, /dev/full and fork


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


@pytest.fixture(scope="session")
def built_engine(tmp_path_factory):
    """Building it would not fit under the cap on time."""
    done = Launcher(tmp_path_factory.mktemp("build")).on("int main() {}", caps={"CPU": 600})
    assert done.returncode == 0, done.stderr


@pytest.fixture
def simtdbg(tmp_path, built_engine):
    return Launcher(tmp_path)
