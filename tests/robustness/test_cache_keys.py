"""Each cache's key covers every module that can change what the cache holds."""

import ast
import re
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

from simtdbg.base.cache import module_sources

PACKAGE = Path(find_spec("simtdbg").origin).parent


def module_name(path):
    return ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__")


MODULES = {module_name(path): path for path in PACKAGE.rglob("*.py")}
CACHE_USERS = [
    name
    for name, path in MODULES.items()
    if re.search(r"NativeCode\(|(module_sources|sources_digest)\((__name__|\")", path.read_text("utf-8"))
]


def imports_of(name):
    """Returns the simtdbg modules that a module imports, according to Python's own parser."""
    found = set()
    for node in ast.walk(ast.parse(MODULES[name].read_bytes())):
        if isinstance(node, ast.Import):
            found |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{name} has a relative import, which no cache key follows"
            members = (f"{node.module}.{alias.name}" for alias in node.names)
            found |= {member if member in MODULES else node.module for member in members}
    return found & MODULES.keys()


@pytest.mark.parametrize("root", sorted(CACHE_USERS))
def test_a_key_is_closed_under_imports(root):
    covered = module_sources(root).keys()
    assert len(covered) > 5
    for name in covered:
        assert imports_of(name) <= covered, name


def test_the_search_for_caches_finds_the_known_ones():
    known = "engine.backend.entries", "timing.replay", "frontends.cuda.library", "engine.jit.code_cache"
    assert {f"simtdbg.{name}" for name in known} <= set(CACHE_USERS)


def test_an_edit_to_the_tokens_makes_the_library_index_again(tmp_path):
    shutil.copytree(PACKAGE, tmp_path / "simtdbg", ignore=shutil.ignore_patterns("library"))
    (library := tmp_path / "simtdbg/include/library").mkdir()  # the real one takes seconds to index
    (library / "small.h").write_text("int small();")

    def indexes():
        command = [sys.executable, "-c", "from simtdbg.frontends.cuda.library import *; library_index()"]
        subprocess.run(command, cwd=tmp_path, env={"SIMTDBG_CACHE": "cache"}, check=True, capture_output=True)
        return len(list(tmp_path.glob("cache/library-*")))

    assert indexes() == 1
    with next(tmp_path.rglob("tokens.py")).open("a") as file:
        file.write("\n# edited\n")
    assert indexes() == 2
