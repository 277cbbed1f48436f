"""The rules that keep the source easy to find one's way in. `lint-imports` holds the layers."""

import ast
from collections import Counter
from pathlib import Path

import networkx
import pytest

ROOT = Path(__file__).parents[1]
LARGEST_CYCLE = 8
LARGEST_FOLDER = 20


def module_name(path):
    return ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")


MODULES = {module_name(path): path for path in ROOT.glob("simtdbg/**/*.py")}


def imports_under(node):
    """Returns the simtdbg modules that are imported anywhere below a node of a syntax tree."""
    found = set()
    for child in ast.walk(node):
        if isinstance(child, ast.Import):
            found |= {alias.name for alias in child.names}
        elif isinstance(child, ast.ImportFrom):
            members = (f"{child.module}.{alias.name}" for alias in child.names)
            found |= {member if member in MODULES else child.module for member in members}
    return found & MODULES.keys()


@pytest.fixture(scope="module")
def trees():
    return {name: ast.parse(path.read_bytes()) for name, path in MODULES.items()}


@pytest.fixture(scope="module")
def cycles(trees):
    """Imports under `TYPE_CHECKING` and inside functions count like any other."""
    graph = networkx.DiGraph({name: list(imports_under(tree)) for name, tree in trees.items()})
    return [sorted(group) for group in networkx.strongly_connected_components(graph) if len(group) > 1]


def test_import_cycles_are_small(cycles):
    assert [cycle for cycle in cycles if len(cycle) > LARGEST_CYCLE] == []


def test_no_import_cycle_crosses_a_folder(cycles):
    assert [cycle for cycle in cycles if len({MODULES[name].parent for name in cycle}) > 1] == []


def test_no_import_inside_a_function_hides_a_cycle(trees, cycles):
    hidden = [
        (name, imported)
        for cycle in cycles
        for name in cycle
        for node in ast.walk(trees[name])
        if isinstance(node, ast.FunctionDef)
        for imported in imports_under(node) & set(cycle)
    ]
    assert hidden == []


def test_folders_are_small():
    paths = [*MODULES.values(), *ROOT.glob("tests/**/*.py")]
    sizes = Counter(path.parent for path in paths if path.name != "__init__.py")
    assert {folder: size for folder, size in sizes.items() if size > LARGEST_FOLDER} == {}


def test_each_module_says_what_it_is_for(trees):
    assert [name for name, tree in trees.items() if not ast.get_docstring(tree)] == []
