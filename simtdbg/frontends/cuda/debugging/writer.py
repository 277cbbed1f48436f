"""Describes the compiler's scopes as the plain data of `ir/debug_info.py`."""

from collections.abc import Collection, Iterator

from simtdbg.base.errors import CompileError, UnsupportedError
from simtdbg.frontends.cuda.linking.imports import function_symbols
from simtdbg.frontends.cuda.linking.linker import Linker
from simtdbg.frontends.cuda.object_code import DebugLink, Kind, Symbol
from simtdbg.frontends.cuda.semantics.classes import special_members
from simtdbg.frontends.cuda.semantics.conversions import deduction
from simtdbg.frontends.cuda.semantics.model import entities, tree
from simtdbg.frontends.cuda.semantics.model.scopes import Scope, ScopeKind
from simtdbg.frontends.cuda.semantics.model.types import Class, has_variable_length, spell_arguments
from simtdbg.frontends.cuda.syntax.declaration_skeleton import CONSTRUCTOR, CONVERSION, DESTRUCTOR
from simtdbg.ir import datatypes
from simtdbg.ir.code import Function, Side
from simtdbg.ir.debug_info import (
    ClassContext,
    Context,
    DeclaredFunction,
    GlobalVariable,
    Member,
    NamedConstant,
    Omitted,
)
from simtdbg.ir.values import Static

_SPECIFIERS = {"__host__", "__device__", "__global__", "constexpr", "deleted"}
_SPECIAL = (CONVERSION, DESTRUCTOR, special_members.ASSIGNMENT)


class ContextWriter:
    """Describes the names of one module. Each scope and each class is described once."""

    def __init__(self, linker: Linker, contents: Collection[Function | Static]) -> None:
        self._linker = linker
        self._describe = linker.describer.describe
        self._contents = contents
        self._contexts: dict[Scope, Context] = {}
        self._unfilled: list[Scope] = []
        self.links: list[DebugLink] = []  # for a link with other files to bring up to date

    def context(self, scope: Scope) -> Context:
        """Returns a scope's context, which is empty until `finish`."""
        if scope not in self._contexts:
            parent = self.context(scope.parent) if scope.parent else None
            kind = ClassContext if scope.record else Context
            self._contexts[scope] = kind(parent, scope.prefix, library=scope.library)
            if not scope.library:
                self._unfilled.append(scope)
        return self._contexts[scope]

    def finish(self) -> dict[datatypes.DataType, ClassContext]:
        """Fills in every context, and returns those of the user's classes."""
        while True:
            self._linker.describer.complete_library_classes()
            for type in self._linker.describer.types():
                if isinstance(type, Class) and type.record.complete and type.record.scope:
                    self._describe(type)  # it may have been completed since
                    self.context(type.record.scope)
            if not self._unfilled:
                break
            while self._unfilled:
                self._fill(self._unfilled.pop())
        return {
            each.type: each
            for each in self._contexts.values()
            if isinstance(each, ClassContext) and each.type
        }

    def _fill(self, scope: Scope) -> None:
        context = self._contexts[scope]
        context.usings = [self.context(each) for each in scope.usings]
        if isinstance(context, ClassContext) and scope.record:
            self._fill_class(context, scope.record)
        for name in dict.fromkeys([*scope.pending, *scope.names, *scope.tags]):
            try:
                listed = [] if name == CONSTRUCTOR else list(self._members(scope, name))
            except (CompileError, UnsupportedError):
                listed = [(name, Omitted())]
            for spelled, member in listed:
                context.members.setdefault(spelled, []).append(member)

    def _fill_class(self, context: ClassContext, record: entities.Record) -> None:
        described = self._describe(record.type)
        assert isinstance(described, datatypes.RecordType)
        context.type, context.trivial, context.aggregate = described, False, False
        try:
            context.trivial = special_members.is_trivial_for_calls(record.type)
            has_defaults = any(field.default for field in record.fields)
            context.aggregate = special_members.is_aggregate(record.type) and not has_defaults
        except (CompileError, UnsupportedError):
            pass  # a constructor cannot be read, so no expression may copy one

    def _members(self, scope: Scope, name: str) -> Iterator[tuple[str, Member]]:
        """Yields the meanings of a name, and the instances of its templates under their own names."""
        for entity in filter(None, dict.fromkeys([scope.own(name), scope.tags.get(name)])):
            if isinstance(entity, entities.Overloads):
                for function in entity.functions:
                    yield from self._overload(scope, name, function)
            elif isinstance(entity, entities.Template):
                yield name, Omitted()
                for arguments, instance in list(entity.instances.items()):
                    if isinstance(instance, entities.TypeName) and self._linker.describer.knows(
                        instance.type
                    ):
                        yield name + spell_arguments(arguments), self._describe(instance.type)
            elif member := self._member(scope, entity):
                yield name, member

    def _member(self, scope: Scope, entity: entities.Entity) -> Member | None:
        if isinstance(entity, entities.Field):
            return None  # its class's type lists it
        if isinstance(entity, entities.TypeName) and not entity.type.dependent:
            return self._describe(entity.type)
        if isinstance(entity, entities.Namespace):
            return self.context(entity.scope)
        if isinstance(entity, entities.ExpressionAlias):
            return self._constant(entity.value) or Omitted()
        if not isinstance(entity, entities.Variable):
            return Omitted()
        if scope.kind is ScopeKind.BLOCK:  # the IR's scopes say where it is visible
            if has_variable_length(entity.type):
                self._contexts[scope].opaque_variables.append(entity.name)
            # A lambda can see such a variable without capturing it, and then no IR scope lists it.
            return Omitted() if entity.static or entity.type.const else None
        if entity.thread_local:  # it takes the library's code to find a thread's copy
            return Omitted()
        if entity.type.const and not entity.space and (known := self._constant(entity.initializer)):
            return known
        copies = [each for each in self._linker.statics.existing(entity) if each in self._contents]
        symbols = [] if entity.internal else [Symbol(Kind.VARIABLE, entity.full_name, side) for side in Side]
        self.links.append(DebugLink(member := GlobalVariable(entity.space, copies), [*copies], symbols))
        return member

    def _constant(self, value: tree.Expr | None) -> NamedConstant | None:
        if isinstance(value, tree.Const) and value.type.scalar:
            return NamedConstant(self._describe(value.type.plain), value.type.scalar.bits_of(value.value))
        return None

    def _overload(
        self, scope: Scope, name: str, function: entities.Function | entities.FunctionTemplate
    ) -> Iterator[tuple[str, Member]]:
        if isinstance(function, entities.FunctionTemplate):
            yield name, Omitted()
            for instance in [] if function.scope.library else list(function.instances.values()):
                if isinstance(instance, entities.Function) and self._code(instance):
                    yield name, (declared := self._declared(instance))
                    yield name + spell_arguments(instance.arguments), declared
        elif "implicit" not in function.words:
            is_plain = (
                name not in _SPECIAL and function.scope.record is scope.record and not function.scope.library
            )
            yield name, self._declared(function) if is_plain else Omitted()

    def _code(self, function: entities.Function) -> list[Function]:
        return [each for each in self._linker.existing(function) if each in self._contents]

    def _declared(self, function: entities.Function) -> Member:
        if deduction.has_auto(function.type.result):
            return Omitted()
        type = self._describe(function.type)
        assert isinstance(type, datatypes.FunctionType)
        specifiers = tuple(sorted(function.words & _SPECIFIERS))
        member = DeclaredFunction(
            type, self._code(function), specifiers, bool(function.record), function.slot
        )
        sides = () if function.definition else Side
        symbols = [symbol for side in sides for symbol in function_symbols(function, side)]
        self.links.append(DebugLink(member, [*member.code], symbols))
        return member
