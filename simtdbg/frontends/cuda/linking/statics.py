"""Creates the storage of static variables, and computes those initial values that are constant."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from simtdbg.base.errors import CompileError
from simtdbg.base.source import Span
from simtdbg.frontends.cuda.constexpr.interpreter import NotConstant
from simtdbg.frontends.cuda.constexpr.memory import Memory
from simtdbg.frontends.cuda.lowering import expressions, prologues, storage
from simtdbg.frontends.cuda.lowering.builder import Place
from simtdbg.frontends.cuda.lowering.symbols import DynamicStatic
from simtdbg.frontends.cuda.object_code import Kind, Symbol
from simtdbg.frontends.cuda.semantics.classes import completion, special_members
from simtdbg.frontends.cuda.semantics.conversions import folding, invocation, objects
from simtdbg.frontends.cuda.semantics.model import tree
from simtdbg.frontends.cuda.semantics.model.entities import Variable
from simtdbg.frontends.cuda.semantics.model.types import VOID, Array, Class, Type, function_type, innermost
from simtdbg.ir.code import Block, Function, Side
from simtdbg.ir.scalars import POINTER
from simtdbg.ir.values import Constant, Relocation, Space, Static

if TYPE_CHECKING:
    from simtdbg.frontends.cuda.linking.linker import Linker


MAX_CONSTANT_BYTES = 1 << 16


def _write_constants(image: bytearray, offset: int, value: tree.Expr) -> bool:
    """Writes an initialiser made only of numbers, without the interpreter. Returns False for any other."""
    if isinstance(value, tree.Aggregate):
        return all(
            not part.bits and _write_constants(image, offset + part.offset, part.value)
            for part in value.parts
        )
    scalar = value.type.scalar
    if not isinstance(value, tree.Const) or not scalar:
        return False
    image += bytes(max(offset - len(image), 0))
    image[offset : offset + scalar.size] = Constant.of(scalar, value.value).bits.to_bytes(
        scalar.size, "little"
    )
    return True


class Statics:
    """Implements `StaticVariables`."""

    def __init__(self, linker: Linker) -> None:
        self.linker = linker
        self.dynamic: dict[Static, DynamicStatic] = {}
        self.constant: set[Static] = set()  # those that a constant expression may read
        self.variables: dict[Static, Variable] = {}
        self.owners: dict[Static, tuple[Static, str]] = {}  # of a guard or a first value, and which it is
        self._first_values: dict[Static, Static] = {}
        self._thread_starts: dict[Static, Function] = {}
        self._made: dict[object, Static] = {}
        self._adopted: set[Variable] = set()

    def adopt(self, variable: Variable, copies: list[Static]) -> None:
        """Declares that a variable has this storage, and can get no other."""
        self._adopted.add(variable)
        self._made |= {(variable, each.space): each for each in copies}

    def existing(self, variable: Variable) -> list[Static]:
        """Returns the storage that has been made for a variable so far."""
        found = self._definition(variable, variable.span)
        return [self._made[found, space] for space in Space if (found, space) in self._made]

    def of(self, variable: Variable, side: Side, span: Span) -> Static:
        found = self._definition(variable, span)
        if found is None:
            return self._imported(variable, side, span)
        variable, space = found, found.space or (Space.HOST if side is Side.HOST else Space.GLOBAL)
        key = (variable, space)
        if key not in self._made:
            if variable in self._adopted:
                raise CompileError(f"the program has no {side.name.lower()} copy of '{variable.name}'", span)
            type = variable.type
            completion.require_complete(type.element if isinstance(type, Array) else type, variable.span)
            if space is Space.CONSTANT and type.size > MAX_CONSTANT_BYTES:
                room = f"__constant__ memory has {MAX_CONSTANT_BYTES:,}"
                raise CompileError(f"'{variable.name}' takes {type.size:,} bytes; {room}", variable.span)
            static = self._made[key] = Static(
                variable.full_name,
                self.linker.describer.describe(type),
                max(type.alignment, variable.alignment),
                variable.span,
                space,
                dynamic=space is Space.SHARED and not variable.defined,
            )
            try:
                self._initialize(static, variable, span)
            except Exception:
                del self._made[key]
                raise
            self.variables[static] = variable
        return self._made[key]

    def _imported(self, variable: Variable, side: Side, span: Span) -> Static:
        linker, symbol = self.linker, Symbol(Kind.VARIABLE, variable.full_name, side)
        if symbol not in self._made:
            space = variable.space or (Space.HOST if side is Side.HOST else Space.GLOBAL)
            made = Static(symbol.name, linker.describer.describe(variable.type), 1, variable.span, space)
            linker.imports.add_variable(made, symbol, linker.undefined(variable.name, variable.span, span))
            self._made[symbol] = made
        linker.imports.note_use(self._made[symbol], linker.lowering, span)
        return self._made[symbol]

    def _definition(self, variable: Variable, span: Span) -> Variable | None:
        """Returns the definition that a declaration links to, or None if another file must have it."""
        completion.find_variable_definition(variable)
        if variable.space is Space.SHARED or not variable.static:
            return variable
        program = self.linker.program
        if variable.defined:
            own = None if variable.internal or variable.frame else program.variables.get(variable.full_name)
            return own if own and own.scope.root is not variable.scope.root else variable
        found = program.variables.get(variable.full_name) or variable.scope.root.own(variable.name)
        found = found if isinstance(found, Variable) and found.defined else program.library.own(variable.name)
        if isinstance(found, Variable) and found is not variable:
            return found
        if not program.others:
            raise self.linker.undefined(variable.name, variable.span, span)
        return None

    def _initialize(self, static: Static, variable: Variable, span: Span) -> None:
        if static.space is Space.SHARED:
            return
        value, constant = variable.initializer, True
        image = bytearray()
        if value and _write_constants(image, 0, value):
            static.initial = bytes(image)
        elif value:
            try:
                self._evaluate(static, value)
            except NotConstant as error:
                if not variable.static:
                    raise NotConstant(
                        f"'{variable.name}' is not a constant, so a lambda must capture it", span
                    ) from None
                if static.space is not Space.HOST:
                    problem = (
                        "is computed on the host, so device code cannot use it"
                        if not variable.space
                        else "needs a constant initialiser"
                    )
                    raise CompileError(
                        f"'{variable.name}' {problem}", span, [(error.message, error.span)]
                    ) from None
                constant = False
        element = innermost(variable.type)
        if constant and (variable.type.const or not variable.static or variable.constexpr):
            self.constant.add(static)
            static.read_only = not variable.space and not isinstance(element, Class)
        if static.space is Space.HOST and variable.static:
            if not constant or not special_members.needs_no_destructor(variable.type):
                self.dynamic[static] = DynamicStatic(variable, not constant)

    def _evaluate(self, static: Static, value: tree.Expr) -> None:
        """Runs an initialiser in the interpreter, and keeps the bytes that it writes."""
        side = Side.HOST if static.space is Space.HOST else Side.DEVICE
        if isinstance(value, tree.Aggregate) and (element := value.every_element):
            first_element = Static(
                "", self.linker.describer.describe(element.type), 1, value.span, static.space
            )
            self._evaluate(first_element, element)
            if not first_element.relocations:
                size, data = element.type.size, first_element.initial
                static.initial = data.ljust(size, b"\0") * (value.type.size // size) if any(data) else b""
                return
        e = self.linker.thunk(f"(initialiser of {static.name})", side, value.span)
        e.evaluating = e.in_static_initializer = True
        first = len(self.linker.unnamed)
        with e.full_expression():
            expressions.fill(e, Place(static, value.span), value)
        prologues.leave(e, VOID, value.span)
        interpreter = self.linker.interpreter(value.span, any_function=side is Side.DEVICE)
        written = [static, *self.linker.unnamed[first:]]
        interpreter.memories = {one: Memory(one.data_type.size) for one in written}
        interpreter.run(e.function)
        relocations = {
            one: self._relocations(memory, value.span) for one, memory in interpreter.memories.items()
        }
        for one, memory in interpreter.memories.items():
            one.initial, one.relocations = bytes(memory.data), relocations[one]
        self.constant.update(written[1:])

    @staticmethod
    def _relocations(memory: Memory, span: Span) -> list[Relocation]:
        found = []
        for offset, (target, addend) in memory.pointers.items():
            if isinstance(target, Memory) or (isinstance(target, Static) and target.space is Space.LOCAL):
                raise NotConstant("this is not a constant expression: it points to a temporary", span)
            found.append(Relocation(offset, target, addend))
        return found

    def first_value(self, static: Static) -> Static:
        if static not in self._first_values:
            made = self._first_values[static] = replace(static, name="", read_only=True)
            self.owners[made] = static, "first value"
            if static in self.linker.imports.listed:
                self.linker.imports.add_part(made, static, Kind.FIRST_VALUE)
        return self._first_values[static]

    def guard(self, variable: Variable, type: Type, side: Side) -> Static:
        made = self.linker.anonymous(type, side, variable.span)
        self.owners[made] = self.of(variable, side, variable.span), "guard"
        return made

    def thread_starter(self, static: Static) -> Function:
        """Returns the function that initialises the running thread's copy of a global, unless it has been."""
        if static not in self._thread_starts:
            e = self.linker.thunk(f"(start of {static.name})", Side.HOST, static.span)
            self._thread_starts[static], e.escape = e.function, Block()
            if static in self.linker.imports.listed:
                self.linker.imports.add_part(e.function, static, Kind.THREAD_START)
                return e.function
            if static in self.dynamic:
                storage.start_for_thread(e, self.dynamic[static].variable)
            prologues.leave(e, VOID, static.span)
            self.linker.finished(e)
        return self._thread_starts[static]

    def thread_start(self, variable: Variable, span: Span) -> tree.Expr | None:
        static = self.of(variable, Side.HOST, span)
        if static not in self.dynamic and static not in self.linker.imports.listed:
            return None
        start = tree.Lowered(function_type(VOID, ()).pointer, span, self.thread_starter(static))
        return invocation.call_library(
            variable.scope, "__simt_call_plain_handler", [folding.convert(start, VOID.pointer)], span
        )

    def destructor_registration(self, variable: Variable) -> tree.Expr | None:
        """Returns a call that has the variable destroyed at exit, or None without a destructor."""
        span = variable.span
        action = None if variable.type.scalar else objects.destroy(objects.refer(variable, span))
        if action is None:
            return None
        e = self.linker.thunk(f"(destructor of {variable.name})", Side.HOST, span)
        prologues.parameter(e, POINTER)
        expressions.effect(e, action)
        prologues.leave(e, VOID, span)
        self.linker.finished(e)
        handler = tree.Lowered(function_type(VOID, (VOID.pointer,)).pointer, span, e.function)
        null = tree.Const(VOID.pointer, span, 0)
        register = "__cxa_thread_atexit" if variable.thread_local else "__cxa_atexit"
        return invocation.call_library(variable.scope, register, [handler, null, null], span)
