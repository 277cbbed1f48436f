"""The folder that looks like a CUDA toolkit, and the environment that leads a build to it."""

import hashlib
import os
import shlex
import sys
from argparse import ArgumentParser
from contextlib import suppress
from pathlib import Path

from simtdbg.base.cache import cache_directory
from simtdbg.base.errors import UsageError
from simtdbg.base.outputs import write_atomically

RUN_VARIABLE = "SIMTDBG_RUN"
VERSION = "12.8.0"  # as the library's headers say
HOST_VERSION = "12.2.0"
HOST_COMPILERS = ("cc", "gcc", "clang", "c++", "g++", "clang++")
MPI_COMPILERS = {"mpicc": "cc", "mpicxx": "c++", "mpic++": "c++"}
TOOLS = ("nvcc", "__nvcc_device_query", *HOST_COMPILERS)
# A build must find these, although they are empty. What simtdbg lacks of them is refused when it is called.
LIBRARIES = frozenset(
    """cuda cudart cudart_static cudadevrt culibos cublas cublas_static cublasLt cublasLt_static curand
    curand_static cufft cufft_static cufftw cusolver cusolver_static cusparse cusparse_static nvrtc
    nvJitLink nvToolsExt nvjpeg nvidia-ml cudnn nccl nppc nppial nppicc nppidei nppif nppig nppim nppist
    nppisu nppitc npps mpi mpi_cxx mpich
    c m dl rt pthread gomp omp stdc++ stdc++fs gcc gcc_s atomic""".split()
)
# CMake can change a search path only in an ELF file, and these executables need none.
_CMAKE_SETTINGS = """set(CMAKE_SKIP_RPATH ON CACHE BOOL "")
list(APPEND CMAKE_LIBRARY_PATH "${CMAKE_CURRENT_LIST_DIR}/lib64")
"""
_HEADERS = Path(__file__).parents[2] / "include" / "headers"


def run_words() -> list[str]:
    """Returns the command and the options with which a linked executable runs."""
    try:
        words = shlex.split(os.environ.get(RUN_VARIABLE, "")) or ["run"]
    except ValueError as error:
        raise UsageError(f"{RUN_VARIABLE}: {error}") from None
    if words[0] not in ("run", "check", "profile"):
        raise UsageError(f"{RUN_VARIABLE} must begin with run, check or profile")
    return words


def run_option(name: str) -> str | None:
    parser = ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument(name, dest="value")
    value: str | None = parser.parse_known_args(run_words())[0].value
    return value


def script(tool: str, *more: str) -> str:
    """Returns the shell command that hands over to a tool. It holds no text from a project."""
    return " ".join(["exec", shlex.quote(sys.executable), "-P -m simtdbg.cli.toolchain", tool, *more, '"$@"'])


def folder() -> Path:
    """Returns the toolkit's place, which stays the same since CMake remembers it."""
    installation = hashlib.sha256(os.fsencode(f"{sys.executable}\0{_HEADERS}")).hexdigest()[:12]
    return cache_directory().absolute() / "toolkits" / installation


def install() -> None:
    root = folder()
    root.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    for place in root.parent, root:
        if place.exists() and place.stat().st_uid not in (0, os.geteuid()):
            raise UsageError(f"{place} belongs to another user; set SIMTDBG_CACHE to a folder of your own")
    files = {f"bin/{tool}": f"#!/bin/sh\n{script(tool)}\n" for tool in TOOLS}
    files |= {f"bin/{name}": files[f"bin/{tool}"] for name, tool in MPI_COMPILERS.items()}
    files["toolchain.cmake"] = _CMAKE_SETTINGS
    for name in LIBRARIES:
        files[f"lib64/lib{name}.{'a' if name.endswith(('static', 'devrt', 'libos')) else 'so'}"] = "!<arch>\n"
    for name in "bin", "lib64", "nvvm/libdevice":
        (root / name).mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        path = root / name
        # Rewriting a library would make every build link again.
        if not (os.access(path, os.X_OK) and path.read_bytes() == os.fsencode(text)):
            write_atomically(path, os.fsencode(text))
            path.chmod(0o755)
    _link_headers(root / "include")


def _link_headers(include: Path) -> None:
    """Lays the headers out as CUDA 12 does, and adds `cccl/`, to which CUDA 13 has moved libcu++.

    The library takes programs for either version, and their builds copy these folders for NVRTC.
    """
    if include.is_symlink():  # as an earlier simtdbg left it
        include.unlink(missing_ok=True)
    (include / "cccl").mkdir(parents=True, exist_ok=True)
    for name in (*os.listdir(_HEADERS), "cccl/cuda", "cccl/nv"):
        with suppress(FileExistsError):
            (include / name).symlink_to(_HEADERS / name.removeprefix("cccl/"))


def environment() -> dict[str, str]:
    root = folder()
    compilers = {"CC": "cc", "CXX": "c++", "CUDACXX": "nvcc", "CUDAHOSTCXX": "c++"}
    return {
        "CMAKE_TOOLCHAIN_FILE": str(root / "toolchain.cmake"),
        **os.environ,
        "PATH": f"{root / 'bin'}{os.pathsep}{os.environ.get('PATH', os.defpath)}",
        **dict.fromkeys(("CUDA_PATH", "CUDA_HOME", "CUDA_ROOT"), str(root)),
        **{name: str(root / "bin" / tool) for name, tool in compilers.items()},
    }
