"""Inline PTX."""

from simtdbg.frontend.semantics import tree
from simtdbg.frontend.semantics.scopes import Reader
from simtdbg.frontend.semantics.types import VOID


def read(r: Reader) -> list[tree.Statement]:
    return [tree.Evaluate(r.span, tree.Refusal(VOID, r.span, "inline assembly"))]
