"""Joins the object code of a program's files: finds each import's definition, and merges copies by key.

Only what a request reaches is linked, so only there is a missing definition an error.
"""

from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple, TypeVar

from simtdbg.base.errors import CompileError, SimtdbgError
from simtdbg.frontends.cuda.object_code import (
    ENTRY,
    GLOBALS,
    DebugInformation,
    Import,
    Item,
    Key,
    Kind,
    ObjectCode,
    Symbol,
    call_first,
    defined_twice,
    initializers_in_order,
)
from simtdbg.frontends.cuda.separate.units import CachedUnit
from simtdbg.ir.code import Call, Function, Side, mentioned_by
from simtdbg.ir.debug_info import GlobalVariable
from simtdbg.ir.values import Static
from simtdbg.passes.pipeline import prepare

Result = TypeVar("Result")


class Home(NamedTuple):
    unit: CachedUnit
    code: ObjectCode


class Definitions:
    """Says which file defines each symbol, from the files' summaries."""

    def __init__(self, units: Sequence[CachedUnit]) -> None:
        self.functions: dict[str, CachedUnit] = {}
        self.variables: dict[str, CachedUnit] = {}
        for unit in units:
            for name, function in unit.summary.functions.items():
                first = self.functions.setdefault(name, unit)
                earlier = first.summary.functions[name]
                if first is not unit and not (function.is_repeatable or earlier.is_repeatable):
                    raise defined_twice(function.name, function.span, earlier.span)
            for name, variable in unit.summary.variables.items():
                # As with -fcommon, the file that has a value wins.
                if self.variables.setdefault(name, unit).summary.variables[name].is_c and variable.has_value:
                    self.variables[name] = unit

    def find(self, symbol: Symbol) -> tuple[CachedUnit, Symbol] | None:
        """Returns the file, and what to ask it for. A function may exist only for the other side."""
        if symbol.kind is not Kind.FUNCTION:
            return (self.variables[symbol.name], symbol) if symbol.name in self.variables else None
        if not (unit := self.functions.get(symbol.name)):
            return None
        sides = unit.summary.functions[symbol.name].sides
        return unit, symbol if symbol.side in sides else symbol._replace(side=sides[0])


class ObjectLinker:
    """Changes the objects in place. What one request has linked, later ones share."""

    def __init__(self, units: Sequence[CachedUnit]) -> None:
        self.units = units
        self.definitions = Definitions(units)
        self.homes: dict[Item, Home] = {}
        self.resolved: dict[Item, Item] = {}
        self.by_key: dict[tuple[Key, CachedUnit | None], Item] = {}
        self._objects: dict[ObjectCode, CachedUnit] = {}
        self._linked: set[Item] = set()
        self._pointed_to: dict[Key, Item] = {}

    def add(self, unit: CachedUnit, code: ObjectCode) -> None:
        if code not in self._objects:
            self._objects[code] = unit
            self.homes |= dict.fromkeys(code.mentions, Home(unit, code))

    def code_of(self, unit: CachedUnit) -> ObjectCode | None:
        if code := unit.code:
            self.add(unit, code)
        return code

    def link(self, *roots: Item) -> list[Item]:
        """Links all that some items reach, and returns what stands for each of them."""

        def walk(search: _Search) -> list[Item]:
            search.reach(*roots)
            return [search.resolved.get(each, each) for each in roots]

        return self._settle(walk)

    def link_entry(self, main: CachedUnit) -> Function:
        """Links the function that runs the initialisers of all files, and then `main`."""

        def walk(search: _Search) -> tuple[Item | None, list[Function]]:
            entry = search.export(main, ENTRY)
            globals = [each for unit in self.units for each in search.globals_of(unit)]
            return entry, initializers_in_order(
                [entry] if entry else [], globals, search.reach, self._initializer_of
            )

        entry, initializers = self._settle(walk)
        assert isinstance(entry, Function)
        call_first(entry, initializers)
        return entry

    def _initializer_of(self, static: Static) -> Function | None:
        return self.homes[static].code.initializers.get(static)

    def _settle(self, walk: Callable[["_Search"], Result]) -> Result:
        """Searches until no file has more to compile.

        Only the last search counts, so the cache decides nothing.
        """
        while True:
            result = walk(search := _Search(self))
            if not search.lacking:
                break
            for unit, symbols in search.lacking.items():
                unit.compile([*symbols])
        fresh = [each for each in search.reached if each not in self._linked]
        for item in fresh:
            if isinstance(item, Function) and item in self.homes[item].code.open_kernels:
                self._complete_kernel(item, search.reach(item))
        self.resolved, self.by_key = search.resolved, search.by_key
        self._linked.update(fresh)
        self._redirect(fresh)
        return result

    def _complete_kernel(self, kernel: Function, reached: list[Item]) -> None:
        """Sets up the state behind PTX's instructions, which may be in another file's functions."""
        for each in reached:
            if isinstance(each, Static) and each is self.homes[each].code.block_state:
                from simtdbg.frontends.ptx.kernels import (
                    complete_linked_kernel,
                )  # most programs never need it

                complete_linked_kernel(kernel, reached, each)
                prepare(*mentioned_by(kernel))

    def _redirect(self, items: list[Item]) -> None:
        """Makes the items mention what stands for each import and each copy."""
        resolved, kinds = self.resolved, (Function, Static)
        for item in items:
            if isinstance(item, Static):
                targets = (self._address_of(resolved.get(each, each)) for each in mentioned_by(item))
                item.relocations = [
                    replace(each, target=target)
                    for each, target in zip(item.relocations, targets, strict=True)
                ]
                continue
            for instruction in item.instructions():
                for at, operand in enumerate(instruction.operands):
                    if isinstance(operand, kinds):
                        target = resolved.get(operand, operand)
                        is_called = isinstance(instruction, Call) and not at
                        instruction.operands[at] = target if is_called else self._address_of(target)
        for code in {self.homes[each].code for each in items}:
            for scope in code.static_scopes:
                if isinstance(scope.variable, Static):  # a scope is frozen, and many lead to it
                    object.__setattr__(scope, "variable", resolved.get(scope.variable, scope.variable))

    def _address_of(self, item: Item) -> Item:
        """Returns the one copy that all pointers to an inline function lead to."""
        key = self.homes[item].code.keys.get(item) if item in self.homes else None
        return self._pointed_to.setdefault(key, item) if key and key.shares_address else item

    def debug_information(self, items: Sequence[Item]) -> list[DebugInformation]:
        """Returns that of the items' objects, in the files' order. It names only what has been linked."""
        used = {self.homes[each].code for each in items if each in self.homes}
        used |= {unit.code for unit in self.units if GLOBALS in unit.symbols and unit.code in self._objects}
        ordered = sorted(self._objects.items(), key=lambda pair: self.units.index(pair[1]))
        listed = [code.debug for code, _ in ordered if code in used and code.debug]
        for member, own, symbols in (link for each in listed for link in each.links):
            found = dict.fromkeys(
                each for item in (*own, *self._exported(symbols)) if (each := self._linked_for(item))
            )
            if isinstance(member, GlobalVariable):
                member.copies = [each for each in found if isinstance(each, Static)]
            else:
                member.code = [each for each in found if isinstance(each, Function)]
        return listed

    def _exported(self, symbols: list[Symbol]) -> Iterator[Item]:
        """Yields each side's definition, under the first name that has one."""
        found = [each for each in map(self.definitions.find, symbols) if each]
        for unit, symbol in found:
            code = self.code_of(unit)
            if symbol.name == found[0][1].name and code and symbol in code.exports:
                yield code.exports[symbol]

    def _linked_for(self, item: Item) -> Item | None:
        if item in self.resolved or item not in self.homes:
            return self.resolved.get(item)
        how, key = self.homes[item].code.imports.get(item), self.key_of(item)
        is_replaced = how and any(each is not item for each in self._exported(how.symbols))
        return self.by_key.get(key) if key and not is_replaced else None

    def key_of(self, item: Item) -> tuple[Key, CachedUnit | None] | None:
        unit, code = self.homes[item]
        return (key, None if key.is_shared else unit) if (key := code.keys.get(item)) else None


class _Search:
    """One attempt to resolve all that a request reaches. It notes what the files have yet to compile."""

    def __init__(self, linker: ObjectLinker) -> None:
        self._linker, self._homes = linker, linker.homes
        self.resolved, self.by_key = dict(linker.resolved), dict(linker.by_key)
        self.reached: dict[Item, None] = {}
        self.lacking: dict[CachedUnit, dict[Symbol, None]] = defaultdict(dict)

    def export(self, unit: CachedUnit, symbol: Symbol) -> Item | None:
        code = self._linker.code_of(unit)
        if not (code and symbol in code.exports):
            self.lacking[unit][symbol] = None
        return code.exports.get(symbol) if code else None

    def globals_of(self, unit: CachedUnit) -> list[Static]:
        if not (GLOBALS in unit.symbols and (code := self._linker.code_of(unit))):
            self.lacking[unit][GLOBALS] = None
            return []
        return [found for each in code.globals if isinstance(found := self._resolve(each, None), Static)]

    def reach(self, *roots: Item) -> list[Item]:
        """Returns what stands for the roots and for all that they lead to, in the order met."""
        found: dict[Item, None] = {}
        followed: set[Item] = set()
        waiting: deque[tuple[Item, Function | None]] = deque((each, None) for each in roots)
        while waiting:
            item, user = waiting.popleft()
            if not (target := self._resolve(item, user)):
                continue
            if user and isinstance(item, Function) and isinstance(target, Function):
                _require_side(user, item, target)
            found[target] = None
            # A copy that is dropped may have been inlined, and so what it mentions is needed too.
            for each in (target, item) if isinstance(item, Function) else (target,):
                if each not in followed:
                    followed.add(each)
                    mentioning = each if isinstance(each, Function) else None
                    waiting += ((one, mentioning) for one in self._homes[each].code.mentions[each])
        self.reached |= found
        return [*found]

    def _resolve(self, item: Item, user: Function | None) -> Item | None:
        if item not in self.resolved:
            how = self._homes[item].code.imports.get(item)
            if not (found := self._definition(item, how, user) if how else item):
                return None
            key = self._linker.key_of(found)
            target = self.by_key.setdefault(key, found) if key else found
            self.resolved[item] = self.resolved[target] = target
        return self.resolved[item]

    def _definition(self, item: Item, how: Import, user: Function | None) -> Item | None:
        if defined := next(filter(None, map(self._linker.definitions.find, how.symbols)), None):
            is_own = how.missing is None and defined[0] is self._homes[item].unit
            found = item if is_own else self.export(*defined)
        elif how.missing is None:
            return item
        elif not (found := self._instance(how)) and not self.lacking:
            raise self._missing(how, user)
        if found and how.signature:
            use = how.uses.get(user) or next(iter(how.uses.values()))
            how.signature.require_agreement(self._homes[found].code.signatures[found], use)
        return found

    def _instance(self, how: Import) -> Item | None:
        """Returns a definition that is in no summary, since only a file's own code has brought it about."""
        objects = filter(None, map(self._linker.code_of, self._linker.units))
        return next(
            (code.exports[each] for code in objects for each in how.symbols if each in code.exports), None
        )

    def _missing(self, how: Import, user: Function | None) -> SimtdbgError:
        for unit in reversed(self._linker.units):
            if how.name in unit.summary.unsupported:
                return unit.summary.unsupported[how.name].error()
        assert how.missing
        error = how.missing.error()
        if error.span in how.uses.values():  # the file's first use may be in a function that nothing calls
            error.span = how.uses.get(user, error.span)
        return error


def _require_side(user: Function, declared: Function, defined: Function) -> None:
    """Raises for a call of a function that another file defines only for the other side."""
    for call in user.instructions() if declared.side is not defined.side else ():
        if isinstance(call, Call) and call.operands[0] is declared:
            own, caller = ("__host__", "device") if user.side is Side.DEVICE else ("__device__", "host")
            problem = f"'{defined.name}' is a {own} function, which {caller} code cannot call"
            raise CompileError(f"{problem}; mark it __host__ __device__ if both need it", call.span)
