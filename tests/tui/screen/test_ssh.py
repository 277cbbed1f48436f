"""The installed command through a real OpenSSH server, started on loopback with keys of its own."""

import getpass
import os
import shlex
import shutil
import socket
import subprocess
import sysconfig
import time
from pathlib import Path

import pytest

from simtdbg.tui.samples import sample_paths
from tests.tui.pseudo_terminal import PseudoTerminal

SSHD = shutil.which("sshd", path=f"{os.environ.get('PATH', '')}:/usr/sbin:/usr/local/sbin")
COMMAND = Path(sysconfig.get_path("scripts")) / "simtdbg"
pytestmark = pytest.mark.skipif(
    not (SSHD and shutil.which("ssh") and shutil.which("ssh-keygen")),
    reason="needs OpenSSH's server and client",
)


def free_port():
    with socket.socket() as compiled:
        compiled.bind(("127.0.0.1", 0))
        return compiled.getsockname()[1]


def wait_for(condition, seconds=20):
    deadline = time.monotonic() + seconds
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.05)
    return condition()


@pytest.fixture
def ssh(tmp_path):
    """The client's command line, for a server that lasts as long as the test."""
    for name in ("host", "user"):
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", tmp_path / name], check=True)
    port, log = free_port(), tmp_path / "log"
    settings = {
        "ListenAddress": f"127.0.0.1:{port}",
        "HostKey": tmp_path / "host",
        "AuthorizedKeysFile": tmp_path / "user.pub",
        "AuthenticationMethods": "publickey",
        "PidFile": "none",
        "StrictModes": "no",
        "UsePAM": "no",
    }
    (tmp_path / "config").write_text("".join(f"{name} {value}\n" for name, value in settings.items()))
    (tmp_path / "known").write_text(f"[127.0.0.1]:{port} {(tmp_path / 'host.pub').read_text()}")
    if os.geteuid() == 0:
        Path("/run/sshd").mkdir(exist_ok=True)  # Debian's server needs it, and only its runtime call makes it
    log.touch()
    server = subprocess.Popen([SSHD, "-D", "-f", tmp_path / "config", "-E", log])
    try:
        assert wait_for(lambda: "Server listening" in log.read_text()), log.read_text()
        options = [
            f"UserKnownHostsFile={tmp_path / 'known'}",
            "IdentitiesOnly=yes",
            "IdentityAgent=none",
            "BatchMode=yes",
        ]
        client = ["ssh", "-tt", "-F", os.devnull, "-p", port, "-i", tmp_path / "user"]
        yield [*client, *(f"-o{option}" for option in options), f"{getpass.getuser()}@127.0.0.1"]
    finally:
        server.terminate()
        server.wait()


def remote_command(pid_file):
    passed = [
        f"{name}={value}" for name, value in os.environ.items() if name.startswith(("XDG_CACHE", "SIMTDBG_"))
    ]
    command = shlex.join(["env", "LANG=C.UTF-8", *passed, str(COMMAND), str(sample_paths()[0])])
    return f"echo $$ > {shlex.quote(str(pid_file))}; exec {command}"


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", pid], capture_output=True, text=True).stdout.strip()
    return bool(state) and not state.startswith("Z")


def test_the_main_job_over_ssh(ssh, tmp_path):
    with PseudoTerminal([*ssh, remote_command(tmp_path / "pid")]) as terminal:
        terminal.until("Press n to run a line")
        for key, shown in (("v", "0xaaaaaaaa"), ("v", "0x11111111"), ("4", "100% occupancy")):
            terminal.send(key)
            terminal.until(shown)
        terminal.resize(160, 48)
        terminal.until("─ Console ─")
        terminal.send("qq")
        assert terminal.status() == 0
        assert terminal.is_restored()


@pytest.mark.skipif(not shutil.which("ps"), reason="needs ps")
def test_a_dropped_connection_leaves_no_process(ssh, tmp_path):
    with PseudoTerminal([*ssh, remote_command(tmp_path / "pid")]) as terminal:
        terminal.until("Press n to run a line")
        pid = (tmp_path / "pid").read_text().strip()
        assert is_running(pid)
        terminal.process.kill()
        assert wait_for(lambda: not is_running(pid))
