"""Whatever state the cache is in, it only costs time."""

import os
import stat
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest

from simtdbg.base.cache import cache_directory, cached


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("SIMTDBG_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def fetch(fresh, source=b"source"):
    return cached("entry", [source], lambda: fresh)


def test_an_entry_is_made_once_and_anew_when_its_source_changes(folder):
    assert fetch(b"first") == b"first"
    assert fetch(b"second") == b"first"
    assert fetch(b"third", source=b"edited") == b"third"


@pytest.mark.parametrize("damage", [lambda old: b"", lambda old: old[:-1], lambda old: old[:-1] + b"?"])
def test_a_damaged_entry_is_replaced(folder, damage):
    fetch(b"first")
    (entry,) = folder.iterdir()
    entry.write_bytes(damage(entry.read_bytes()))
    assert fetch(b"second") == b"second"
    assert fetch(b"third") == b"second"


def test_a_cache_that_cannot_be_written(folder):
    folder.write_text("a file is in the way, which stops root as well")
    assert fetch(b"first") == b"first"
    assert fetch(b"second") == b"second"


def test_the_folder_is_private(folder):
    fetch(b"first")
    assert stat.S_IMODE(folder.stat().st_mode) == 0o700


def test_an_entry_of_another_user_is_not_believed(folder, monkeypatch):
    fetch(b"planted")
    if os.geteuid() == 0:
        os.chown(next(folder.iterdir()), 4321, -1)
    else:
        monkeypatch.setattr(os, "geteuid", lambda: os.getuid() + 1)
    assert fetch(b"own") == b"own"


def test_first_runs_at_once(folder):
    content, together = bytes(range(256)) * 4096, Barrier(4)

    def make():
        together.wait(30)
        return content

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda _: cached("entry", [], make), range(4))) == [content] * 4
    assert cached("entry", [], lambda: b"made again") == content
    assert len(list(folder.iterdir())) == 1


def test_the_command_survives_a_damaged_library_index(simtdbg, tmp_path):
    copy = tmp_path / "copy"
    copy.mkdir()
    for entry in cache_directory().glob("*-*"):
        if entry.name.startswith("library-"):
            (copy / entry.name).write_bytes(b"damaged")
        else:
            (copy / entry.name).symlink_to(entry)
    assert any(copy.glob("library-*"))
    done = simtdbg.on('int main() { puts("fine"); }', "run", env={**os.environ, "SIMTDBG_CACHE": str(copy)})
    assert (done.returncode, done.stdout, done.stderr) == (0, "fine\n", "")
