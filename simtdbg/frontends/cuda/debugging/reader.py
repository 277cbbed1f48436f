"""Rebuilds the compiler's scopes from a module's debug information. A name is read when it is looked up.

Whatever the debug information omits raises an error when it is touched, so an expression is compiled as the
sources would have it, or not at all.
"""

from collections.abc import Container
from functools import partial

from simtdbg.frontends.cuda.debugging.types import TypeReader, omitted
from simtdbg.frontends.cuda.linking.linker import Linker
from simtdbg.frontends.cuda.lowering.emitter import Home
from simtdbg.frontends.cuda.semantics.classes import special_members
from simtdbg.frontends.cuda.semantics.conversions import conversions, objects
from simtdbg.frontends.cuda.semantics.expressions import members
from simtdbg.frontends.cuda.semantics.model import entities, tree, types
from simtdbg.frontends.cuda.semantics.model.entities import NOWHERE, Record, Variable
from simtdbg.frontends.cuda.semantics.model.scopes import Scope, ScopeKind
from simtdbg.frontends.cuda.syntax.declaration_skeleton import CONSTRUCTOR, DESTRUCTOR
from simtdbg.ir import code
from simtdbg.ir.datatypes import DataType, EnumType, RecordType
from simtdbg.ir.debug_info import (
    ClassContext,
    Context,
    DeclaredFunction,
    GlobalVariable,
    Member,
    NamedConstant,
    Omitted,
)
from simtdbg.ir.module import Module
from simtdbg.ir.values import Local, Space


class ScopeReader:
    """The scopes of one module, in a compilation that has read no source."""

    def __init__(self, module: Module, linker: Linker) -> None:
        self._module = module
        self._linker = linker
        self._program = linker.program
        self._program.overloads_operators = True
        self._scopes: dict[Context, Scope] = {}
        self.types = TypeReader(linker, self.scope(module.units[0].names), has_sources=False)
        self.types.outer_scope, self.types.add_members = self._outer_scope, self._add_class_members

    def scope(self, context: Context) -> Scope:
        if isinstance(context, ClassContext) and context.type:
            type = self.types.read(context.type)
            assert isinstance(type, types.Class)
            return type.record.completed().scope or type.record.outer
        if context.library:
            return self._library_namespace(context.prefix) or self._program.library
        if context not in self._scopes:
            # A block is made a namespace without a name, since only those can have unread names.
            scope = Scope(
                self._program, ScopeKind.NAMESPACE, self.scope(context.parent) if context.parent else None
            )
            self._scopes[context], scope.prefix = scope, context.prefix
            is_namespace = not context.parent or context.parent.prefix != context.prefix
            if is_namespace and (extended := self._library_namespace(context.prefix)):
                scope.extend(extended)
            scope.usings = [self.scope(each) for each in context.usings]
            self._list(scope, context.members)
        return self._scopes[context]

    def _library_namespace(self, prefix: str) -> Scope | None:
        scope = self._program.library
        for name in prefix.split("::")[:-1]:
            if not isinstance(inner := scope.names.get(name), entities.Namespace):
                return None
            scope = inner.scope
        return scope

    def _outer_scope(self, data: DataType) -> Scope:
        context = self._module.classes.get(data)
        return self.scope((context and context.parent) or self._module.units[0].names)

    def _add_class_members(self, record: Record, data: DataType) -> None:
        context = self._module.classes.get(data) or ClassContext(None, trivial=False)
        assert record.scope
        listed = dict(context.members)
        record.has_non_public_fields = not context.aggregate
        if not context.trivial:
            record.facts |= dict.fromkeys(("copies", "assigns", "ends"), False)
            listed |= {name: [Omitted()] for name in (CONSTRUCTOR, DESTRUCTOR, special_members.ASSIGNMENT)}
        elif not context.aggregate:  # of its constructors, only those that copy are known
            copiers = [each for each in special_members.constructors(record) if _takes_arguments(each)]
            record.scope.names[CONSTRUCTOR] = entities.Overloads(CONSTRUCTOR, NOWHERE, copiers)
        self._list(record.scope, listed)

    def _list(self, scope: Scope, listed: dict[str, list[Member]]) -> None:
        scope.pending = {name: [number] for number, name in enumerate(listed)}
        scope.read_pending = partial(self._read, scope, list(listed.items()))

    def _read(self, scope: Scope, listed: list[tuple[str, list[Member]]], number: int) -> None:
        name, meanings = listed[number]
        functions = [
            self._function(scope, name, each) for each in meanings if isinstance(each, DeclaredFunction)
        ]
        if any(map(_is_omitted, meanings)):
            if scope.record or name.startswith("operator") or not functions:
                raise omitted(name)
            self._program.unsupported[name] = omitted(name)  # so only an exact match is taken
        if functions:
            scope.names[name] = entities.Overloads(name, NOWHERE, [*functions])
        for member in meanings:
            match member:
                case DataType():
                    entity = entities.TypeName(name, NOWHERE, self.types.read(member))
                    scope.names.setdefault(name, entity)
                    if isinstance(member, RecordType | EnumType):
                        scope.tags[name] = entity
                case NamedConstant():
                    type = self.types.read(member.type)
                    assert type.scalar
                    value = tree.Const(type, NOWHERE, type.scalar.from_bits(member.bits))
                    scope.names[name] = entities.ExpressionAlias(name, NOWHERE, value)
                case GlobalVariable():
                    scope.names[name] = self._global(scope, name, member)
                case Context():
                    scope.names[name] = entities.Namespace(name, NOWHERE, self.scope(member))

    def _function(self, scope: Scope, name: str, declared: DeclaredFunction) -> entities.Function:
        type = self.types.read(declared.type)
        assert isinstance(type, types.FunctionType)
        function = entities.Function(name, NOWHERE, type, scope)
        function.words, function.slot = set(declared.specifiers), declared.virtual_slot
        function.record = scope.record if declared.takes_this else None
        self._linker.adopt(function, declared.code)
        return function

    def _global(self, scope: Scope, name: str, declared: GlobalVariable) -> Variable:
        first = declared.copies[0]
        variable = Variable(name, first.span, self.types.read(first.data_type), scope)
        variable.static, variable.space, variable.alignment = True, declared.space, first.alignment
        self._linker.statics.adopt(variable, declared.copies)
        return variable

    def frame(
        self, context: Context, function: str, scope: code.Scope | None, wanted: Container[str]
    ) -> tuple[Scope, dict[Variable, Home]]:
        """Returns a scope with the wanted ones of an instruction's variables, and where the locals are."""
        names, homes = self.scope(context).child(), {}
        names.frame = entities.Frame(
            entities.Function(function, NOWHERE, types.function_type(types.VOID, ()), names)
        )
        opaque = {name for each in _outwards(context) for name in each.opaque_variables}
        for storage in scope.variables() if scope else ():
            name = storage.name if isinstance(storage, Local) else storage.name.rpartition("::")[2]
            if name in names.names or not (name in wanted or name == "this"):
                continue
            if name in opaque:
                raise omitted(name)
            if isinstance(storage, Local):
                variable = Variable(name, storage.span, self.types.read(storage.data_type), names)
                homes[variable] = Home(storage)
            else:
                space = None if storage.space is Space.HOST else storage.space
                variable = self._global(names, name, GlobalVariable(space, [storage]))
            variable.alignment = storage.alignment
            names.names[name] = variable
        if isinstance(this := names.names.pop("this", None), Variable):
            _enter_member_function(names, conversions.rvalue(objects.refer(this, NOWHERE)))
        return names, homes


def _is_omitted(member: Member) -> bool:
    return isinstance(member, Omitted) or (isinstance(member, GlobalVariable) and not member.copies)


def _takes_arguments(function: entities.Function | entities.FunctionTemplate) -> bool:
    return isinstance(function, entities.Function) and bool(function.type.parameters)


def _outwards(context: Context | None) -> list[Context]:
    return [context, *_outwards(context.parent)] if context else []


def _enter_member_function(names: Scope, this: tree.Expr) -> None:
    """Sets `this`. In a lambda it points to the closure, whose fields are the captures."""
    assert names.frame
    object = conversions.dereference(this, NOWHERE)
    if not (isinstance(object.type, types.Class) and object.type.record.name.startswith("(lambda")):
        names.frame.this = this
        return
    for field in object.type.record.completed().fields:
        held = members.field_of(object, field, NOWHERE)
        if field.name != "this":
            names.names.setdefault(field.name, entities.ExpressionAlias(field.name, NOWHERE, held))
        else:
            by_copy = isinstance(held.type, types.Class)
            names.frame.this = conversions.address_of(held) if by_copy else conversions.rvalue(held)
