"""What is slow to make and the same every time, kept on disk."""

import contextlib
import hashlib
import os
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path

import platformdirs

_DIGEST_SIZE = hashlib.sha256().digest_size


def cache_directory() -> Path:
    return Path(os.environ.get("SIMTDBG_CACHE") or platformdirs.user_cache_dir("simtdbg"))


def write_whole(path: Path, content: bytes) -> None:
    """No reader ever sees a part of it, even if the disk fills or two processes write at once."""
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        draft = Path(folder, path.name)
        draft.write_bytes(content)
        draft.replace(path)


def _read_own(path: Path) -> bytes:
    """Entries hold machine code, so one that another user could have planted counts as empty."""
    with path.open("rb") as file:
        trusted = not hasattr(os, "geteuid") or os.fstat(file.fileno()).st_uid in (0, os.geteuid())
        return file.read() if trusted else b""


def cached(name: str, inputs: Iterable[bytes], make: Callable[[], bytes]) -> bytes:
    """What `make` gives for these inputs. A cache that is damaged or cannot be written only costs time."""
    key = hashlib.sha256(b"".join(hashlib.sha256(part).digest() for part in inputs)).hexdigest()
    path = cache_directory() / f"{name}-{key[:24]}"
    with contextlib.suppress(OSError):
        stored = _read_own(path)
        if hashlib.sha256(stored[_DIGEST_SIZE:]).digest() == stored[:_DIGEST_SIZE]:
            return stored[_DIGEST_SIZE:]
    content = make()
    with contextlib.suppress(OSError):
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_whole(path, hashlib.sha256(content).digest() + content)
    return content
