"""Maps functions and constants to IR objects, and lowers function bodies on demand.

It also evaluates constant expressions for `semantics`, by lowering them and running the interpreter.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, NamedTuple

from simtdbg.base.errors import CompileError, SimtdbgError, UndefinedError, UnsupportedError
from simtdbg.base.source import Span
from simtdbg.frontends.cuda.constexpr.interpreter import Interpreter, NotConstant
from simtdbg.frontends.cuda.linking.class_tables import Tables
from simtdbg.frontends.cuda.linking.imports import Imports
from simtdbg.frontends.cuda.linking.keys import Keys
from simtdbg.frontends.cuda.linking.statics import Statics
from simtdbg.frontends.cuda.lowering import expressions, prologues, unwinding
from simtdbg.frontends.cuda.lowering.emitter import Emitter, ExceptionCheck, Home
from simtdbg.frontends.cuda.lowering.symbols import DebugScope
from simtdbg.frontends.cuda.lowering.type_descriptions import TypeDescriber, scalar_of
from simtdbg.frontends.cuda.object_code import OtherFiles, Signature
from simtdbg.frontends.cuda.semantics import analysis
from simtdbg.frontends.cuda.semantics.classes.completion import has_body
from simtdbg.frontends.cuda.semantics.lookup import linkage
from simtdbg.frontends.cuda.semantics.model import entities, tree
from simtdbg.frontends.cuda.semantics.model.diagnostics import moved_to_user
from simtdbg.frontends.cuda.semantics.model.program import MAX_TEMPLATE_DEPTH
from simtdbg.frontends.cuda.semantics.model.types import BOOL, VOID, Pointer, Type
from simtdbg.frontends.cuda.semantics.types.c_declarations import UNPROTOTYPED
from simtdbg.ir import code
from simtdbg.ir.code import Scope, Side
from simtdbg.ir.values import Space, Static

if TYPE_CHECKING:
    from simtdbg.frontends.ptx.inline import InlineAssembler


class Origin(NamedTuple):
    """A function's declaration and the first use of it, kept for error messages."""

    source: entities.Function
    use: Span
    user: code.Function | None
    depth: int  # the length of the chain of template instances that led here


def _is_about_sides(error: CompileError) -> bool:
    return any(phrase in error.message for phrase in ("only in device code", "code cannot call"))


class Linker:
    """Implements `Symbols` for one source file. With `others`, what it does not define is imported."""

    def __init__(self, cuda_arch: int, file_name: str = "", others: OtherFiles | None = None) -> None:
        self.program = analysis.new_program(cuda_arch, self.evaluate, others)
        self.describer = TypeDescriber()
        self.keys = Keys()
        self.imports = Imports()
        self.statics = Statics(self)
        self.tables = Tables(self, file_name)
        self.open_kernels: set[code.Function] = set()  # they reach imports, so only a link can complete them
        self.lowering: code.Function | None = None
        self.strings: dict[tuple[bytes, Side], Static] = {}
        self.unnamed: list[Static] = []
        self.homes: dict[code.Function, dict[entities.Variable, Home]] = {}
        self.debug_scopes: dict[Scope, DebugScope] = {}
        self._adopted: set[entities.Function] = set()
        self._functions: dict[tuple[entities.Function, Side], code.Function] = {}
        self._origins: dict[code.Function, Origin] = {}
        self._replacements: dict[entities.Function, entities.Function] = {}
        self._unchecked: dict[code.Function, tuple[bool, list[ExceptionCheck]]] = {}
        self._throwing: set[code.Function] = set()
        self._overran: list[Span] = []  # the constant expressions that passed their limit
        self.used_assembler: InlineAssembler | None = None  # None until an `asm` statement is lowered

    @property
    def assembler(self) -> InlineAssembler:
        from simtdbg.frontends.ptx.inline import InlineAssembler  # most programs never need it

        self.used_assembler = self.used_assembler or InlineAssembler()
        return self.used_assembler

    def adopt(self, source: entities.Function, versions: list[code.Function]) -> None:
        """Declares that a function has no body here, but this finished code."""
        self._adopted.add(source)
        self._functions |= {(source, each.side): each for each in versions}

    def existing(self, function: entities.Function) -> list[code.Function]:
        """Returns the IR that has been made for a function so far."""
        found = function if has_body(function) else linkage.definition_of(self.program, function)
        keys = ((found or function, side) for side in Side)
        return [self._functions[key] for key in keys if key in self._functions]

    def definition(self, function: entities.Function, use: Span, required: bool = True) -> entities.Function:
        """Returns the definition that a declaration links to.

        Unless `required`, a missing one is no error. Nor is one that another file may have.
        """
        if function in self._adopted:
            return function
        found = function if has_body(function) else linkage.definition_of(self.program, function)
        if found is None and required and not (self.program.others and linkage.link_names(function)):
            raise self._missing(function, use)
        if found and found is not function and UNPROTOTYPED not in function.words:
            self.signature(function).require_agreement(self.signature(found), use)
        return found or function

    def allocator(self, function: entities.Function) -> entities.Function:
        """Returns the program's replacement for the library's `operator new` or `delete`, if it has one."""
        if function.link_name in self.program.functions or not self.program.others_have(function.link_name):
            return self.program.functions.get(function.link_name, function)
        declaration = entities.Function(function.name, function.span, function.type, function.scope)
        return self._replacements.setdefault(function, declaration)

    def signature(self, function: entities.Function) -> Signature:
        def sizes(*types: Type) -> tuple[int, ...]:
            return tuple(scalar.size for type in types for scalar in self.describer.registers_for(type))

        type, result = function.type, function.type.result
        return Signature(
            function.full_name,
            str(type),
            function.span,
            len(sizes(*type.parameters)),
            sizes(result),
            result is VOID,
            bool(result.scalar),
        )

    def source_of(self, function: code.Function) -> entities.Function | None:
        return self._origins[function].source if function in self._origins else None

    def _missing(self, function: entities.Function, use: Span) -> SimtdbgError:
        return self.program.unsupported.get(function.name) or self.undefined(
            str(function), function.span, use
        )

    def undefined(self, name: str, declared: Span, use: Span) -> SimtdbgError:
        if declared.file.library or self.program.index.lacks(name.partition("(")[0]):
            return UnsupportedError(f"simtdbg's library lacks '{name}'", use)
        message = f"'{name}' is defined in none of the files given; add the file that defines it"
        return UndefinedError(message, use, [("it is declared here", declared)])

    def function(
        self, source: entities.Function, side: Side, use: Span, user: code.Function | None
    ) -> code.Function:
        """Returns the IR function for one side. Its body is lowered later, if `complete` reaches it."""
        if (source, side) not in self._functions:
            if source in self._adopted:
                raise UnsupportedError(f"the program has no {side.name.lower()} code for '{source}'", use)
            hidden = source.span.file.library or "implicit" in source.words or "defaulted" in source.words
            made = code.Function(source.full_name, side, source.span, library=hidden, inlinable=hidden)
            made.noinline = "__noinline__" in source.words
            depth = self._origins[user].depth if user in self._origins else 0
            if source.template or source.scope.templated:
                depth += 1
                self.program.count_instance(made.name, use)
            if depth > MAX_TEMPLATE_DEPTH:
                raise UnsupportedError(f"templates nest deeper than {MAX_TEMPLATE_DEPTH}", use)
            self._functions[source, side], self._origins[made] = made, Origin(source, use, user, depth)
        if self.program.others and not source.definition:
            self.imports.note_use(self._functions[source, side], user, use)
        return self._functions[source, side]

    def thunk(self, name: str, side: Side, span: Span) -> Emitter:
        """Starts a generated function, which has no source."""
        return Emitter(self, code.Function(name, side, span, library=True, inlinable=True), Scope(None))

    def finished(self, e: Emitter) -> None:
        """Records what the debugger and the exception analysis need from a lowered function."""
        self.homes[e.function] = e.homes
        if e.checks or e.throws:
            self._unchecked[e.function] = e.throws, e.checks

    def read_only(self, name: str, type: Type, data: bytes, side: Side, span: Span) -> Static:
        space = Space.HOST if side is Side.HOST else Space.GLOBAL
        made = Static(name, self.describer.describe(type), type.alignment, span, space, data, read_only=True)
        self.statics.constant.add(made)
        return made

    def string(self, literal: tree.String, side: Side) -> Static:
        if (literal.data, side) not in self.strings:
            self.strings[literal.data, side] = self.read_only(
                "", literal.type, literal.data, side, literal.span
            )
        return self.strings[literal.data, side]

    def anonymous(self, type: Type, side: Side, span: Span) -> Static:
        space = Space.HOST if side is Side.HOST else Space.GLOBAL
        self.unnamed.append(Static("", self.describer.describe(type), type.alignment, span, space))
        return self.unnamed[-1]

    def complete(self, *roots: code.Function | Static) -> list[code.Function | Static]:
        """Lowers every function that the roots reach, and returns all the functions and statics reached."""
        found, seen = list(roots), set[object](roots)
        for item in found:
            if isinstance(item, code.Function):
                self._lower(item)
            for operand in code.mentioned_by(item):
                if operand not in seen:
                    seen.add(operand)
                    found.append(operand)
        unchecked = {one: self._unchecked.pop(one) for one in list(self._unchecked) if one in seen}
        unwinding.drop_needless_checks(unchecked, self._throwing)
        kernels = [
            one for one in found if isinstance(one, code.Function) and one.arguments and not one.prepared
        ]
        self.open_kernels.update(filter(self.imports.are_reached_by, kernels))
        if self.used_assembler:
            self.used_assembler.complete(one for one in kernels if one not in self.open_kernels)
        return found

    def _lower(self, function: code.Function) -> None:
        if function.blocks or function in self.imports.listed:
            return
        origin = self._origins[function]
        with self._locating_errors(origin):
            source = self.definition(origin.source, origin.use)
            if has_body(source):
                self._lower_body(function, source)
                return
            function.return_type = self.describer.describe(source.type.result)
            signature = None if UNPROTOTYPED in source.words else self.signature(source)
        try:
            with self._locating_errors(origin):
                raise self._missing(source, origin.use)
        except UnsupportedError as missing:
            self.imports.add_function(function, source, signature, missing)
        self._throwing.add(function)

    def _lower_body(self, function: code.Function, source: entities.Function) -> None:
        function.parameters, function.locals = [], []
        e = Emitter(self, function, Scope(None))
        outer, self.lowering = self.lowering, function
        try:
            prologues.lower(e, source)
        finally:
            self.lowering = outer
        self.finished(e)

    @contextmanager
    def _locating_errors(self, origin: Origin) -> Iterator[None]:
        """Reports an error inside the library at the user's line that led to it."""
        try:
            yield
        except (CompileError, UnsupportedError) as error:
            source = origin.source
            if error.span and not error.span.file.library:
                if (
                    (source.template or source.scope.templated)
                    and not error.notes
                    and origin.use != error.span
                ):
                    error.notes += (
                        []
                        if origin.use.file.library
                        else [(f"in '{source.full_name}', used here", origin.use)]
                    )
                raise
            while origin.use.file.library and origin.user in self._origins:
                origin = self._origins[origin.user]
            if isinstance(error, CompileError) and _is_about_sides(error):
                side = "host" if "device code cannot" in error.message else "device"
                raise CompileError(
                    f"'{origin.source.full_name}' exists only in {side} code", origin.use
                ) from None
            raise moved_to_user(error, f"this use of '{origin.source.full_name}'", origin.use) from None

    def interpreter(self, span: Span, any_function: bool = False) -> Interpreter:
        """Returns an interpreter that may call constexpr and library functions, or else any function."""

        def body_of(function: code.Function) -> bool:
            origin = self._origins.get(function)
            if origin is None:
                return True
            source = origin.source
            allowed = any_function or source.scope.library or source.words & {"constexpr", "defaulted"}
            if not allowed or source.being_read or not has_body(source):
                return False
            self._lower(function)
            return True

        return Interpreter(span, body_of, self.statics.constant.__contains__, self._overran)

    def evaluate(self, expr: tree.Expr) -> tree.Expr:
        """Returns the value of a scalar constant expression.

        A constant address is returned unchanged, and so is a float that each side must compute for itself.
        """
        span, scalar = expr.span, scalar_of(expr.type, expr.span)
        e = self.thunk("(constant expression)", Side.HOST, span)
        e.evaluating, e.result = True, e.temporary(expr.type, span)
        with e.full_expression():
            expressions.fill(e, e.result, expr)
        prologues.leave(e, expr.type, span)
        interpreter = self.interpreter(span)
        (result,) = interpreter.run(e.function)
        if interpreter.made_nan and expr.type.plain is not BOOL:
            if scalar.is_float:
                return expr
            raise NotConstant("this is not a constant expression: it depends on the bits of a NaN", span)
        if isinstance(result, int):
            return tree.Const(expr.type, span, scalar.in_register.from_bits(result))
        if not isinstance(expr.type, Pointer):
            raise NotConstant("this is not a constant expression: it is an address", span)
        return expr
