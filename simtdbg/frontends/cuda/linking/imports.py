"""Lists what a file uses without defining it, for the link to find in the program's other files."""

from __future__ import annotations

from collections import defaultdict

from simtdbg.base.errors import SimtdbgError
from simtdbg.base.source import Span
from simtdbg.frontends.cuda.object_code import Failure, Import, Item, Kind, Signature, Symbol
from simtdbg.frontends.cuda.semantics.lookup import linkage
from simtdbg.frontends.cuda.semantics.model import entities
from simtdbg.ir.code import Function, Side, reachable
from simtdbg.ir.values import Static


def function_symbols(function: entities.Function, side: Side) -> list[Symbol]:
    return [Symbol(Kind.FUNCTION, name, side) for name in linkage.link_names(function)]


class Imports:
    """Each import is a function without code, or a static without a value, that stands for the real one."""

    def __init__(self) -> None:
        self.listed: dict[Item, Import] = {}
        self._uses: dict[Item, dict[Function | None, Span]] = defaultdict(dict)

    def note_use(self, item: Item, user: Function | None, span: Span) -> None:
        self._uses[item].setdefault(user, span)

    def add_function(
        self, made: Function, source: entities.Function, signature: Signature | None, missing: SimtdbgError
    ) -> None:
        symbols = function_symbols(source, made.side)
        self._add(made, Import(symbols, Failure.of(missing), source.name, signature, self._uses[made]))

    def add_variable(self, made: Static, symbol: Symbol, missing: SimtdbgError) -> None:
        self._add(made, Import([symbol], Failure.of(missing), uses=self._uses[made]))

    def add_part(self, made: Item, variable: Static, kind: Kind) -> None:
        """Adds something that the definition of an imported variable brings with it."""
        whole = self.listed[variable]
        self._add(made, Import([each._replace(kind=kind) for each in whole.symbols], whole.missing))

    def _add(self, made: Item, how: Import) -> None:
        if isinstance(made, Function):
            made.prepared, made.inlinable = True, False  # the passes must leave it alone
        self.listed[made] = how

    def are_reached_by(self, function: Function) -> bool:
        return bool(self.listed) and any(each in self.listed for each in reachable(function))
