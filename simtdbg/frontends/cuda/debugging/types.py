"""Turns the types of debug information back into the compiler's types."""

from collections.abc import Callable, Iterator
from functools import partial

from simtdbg.base.errors import CompileError, UnsupportedError
from simtdbg.base.source import SourceFile
from simtdbg.frontends.cuda.debugging.instances import join_names
from simtdbg.frontends.cuda.linking.linker import Linker
from simtdbg.frontends.cuda.preprocessor.lexer import tokenize
from simtdbg.frontends.cuda.semantics.model import tree, types
from simtdbg.frontends.cuda.semantics.model.entities import (
    NOWHERE,
    Base,
    Enumeration,
    ExpressionAlias,
    Field,
    Record,
    TypeName,
    open_class_scope,
)
from simtdbg.frontends.cuda.semantics.model.scopes import Reader, Scope
from simtdbg.frontends.cuda.semantics.model.types import Number, Type
from simtdbg.frontends.cuda.semantics.types import declarators
from simtdbg.frontends.cuda.syntax.token_buffer import TokenBuffer
from simtdbg.ir import datatypes
from simtdbg.ir.datatypes import DataType
from simtdbg.ir.scalars import Scalar

_NUMBERS = [each for each in vars(types).values() if isinstance(each, Number)]
_BY_NAME: dict[str, Type] = {each.name: each for each in (*_NUMBERS, types.VOID, types.NULLPTR)}
_BY_SCALAR = {each.scalar: each for each in reversed(_NUMBERS) if each is not types.BOOL} | {
    Scalar.S32: types.INT,
    Scalar.U32: types.UNSIGNED,
    Scalar.U16: types.UNSIGNED_SHORT,
}


def omitted(what: str) -> UnsupportedError:
    return UnsupportedError(f"the debug information does not say enough about '{what}'", None)


class TypeReader:
    """Gives the compiler's type for each `DataType`.

    A class or enumeration that the scope can name is looked up there: always the library's, and with
    `has_sources` the user's too. Any other is rebuilt from its description.
    """

    def __init__(self, linker: Linker, scope: Scope, has_sources: bool) -> None:
        self._linker = linker
        self._scope = scope
        self._has_sources = has_sources
        self._types: dict[DataType, Type] = {}
        # Whoever knows more of a rebuilt class gives its enclosing scope, and adds its other members.
        self.outer_scope: Callable[[DataType], Scope] = lambda _: scope
        self.add_members: Callable[[Record, DataType], None] = lambda record, _: None

    def read(self, data: DataType) -> Type:
        if data not in self._types:
            self._types[data] = self._new(data)
        return self._types[data]

    def _new(self, data: DataType) -> Type:
        if data.unqualified:
            return self.read(data.unqualified).qualified(data.const, data.volatile)
        if data.name in _BY_NAME:
            return _BY_NAME[data.name]
        match data:
            case datatypes.NumberType() if "::*" not in data.name:
                return _BY_SCALAR[data.scalar]
            case datatypes.PointerType(reference=True):
                return self.read(data.target).reference(data.name.endswith("&&"))
            case datatypes.PointerType():
                return self._part(data.target).pointer
            case datatypes.ArrayType():
                return self._part(data.element).array(data.length)
            case datatypes.FunctionType():
                parameters = tuple(map(self.read, data.parameters))
                return types.function_type(self.read(data.result), parameters, data.variadic, data.qualifiers)
            case datatypes.RecordType() | datatypes.EnumType():
                return self._own(data) or self._rebuilt(data)
        raise omitted(data.name)

    def _part(self, data: DataType) -> Type:
        if isinstance(data, datatypes.ArrayType) and data.length is None:  # its length may be a variable
            raise omitted(data.name)
        return self.read(data)

    def _own(self, data: DataType) -> Type | None:
        """Returns the type that was described, or one of the same name and size, if the compiler has it."""
        if known := self._linker.describer.described_as(data):
            return known
        if not (data.library or self._has_sources):
            return None
        scope = self._scope.child()
        try:
            for each in _user_types_in(data):
                scope.names[each.name] = TypeName(each.name, NOWHERE, self.read(each))
            tokens = join_names(tokenize(SourceFile("<type>", data.name.replace(">", "> "))), scope.names)
            r = Reader(TokenBuffer(tokens, tokens[-1].span), 0, scope)
            type = declarators.read_type_id(r)
            return type if r.at == r.code.end and data.size in (0, type.size) else None
        except (CompileError, UnsupportedError):
            return None

    def _rebuilt(self, data: datatypes.RecordType | datatypes.EnumType) -> Type:
        outer = self.outer_scope(data)
        name = data.name.removeprefix(outer.prefix)
        if isinstance(data, datatypes.EnumType):
            type: Type = _enumeration(data, name, outer).type
        else:
            record = Record(name, NOWHERE, outer, data.union)
            type, record.define = record.type, partial(self._define, record, data)
        self._linker.describer.adopt(type, data)
        return type

    def _define(self, record: Record, data: datatypes.RecordType) -> None:
        if not data.alignment:
            raise omitted(data.name)
        scope = open_class_scope(record, record.outer)
        record.size, record.data_size, record.alignment = (
            data.size,
            data.size - data.tail_padding,
            data.alignment,
        )
        for each in data.fields:
            type = self.read(each.type)
            if each.base and isinstance(type, types.Class):
                record.bases.append(Base(type.record.completed(), each.offset))
            else:
                record.fields.append(self._field(record, each, each.offset))
        for each, offset in _named_fields(data, 0):
            scope.names[each.name] = self._field(record, each, offset)
        record.complete = True
        self.add_members(record, data)

    def _field(self, record: Record, data: datatypes.Field, offset: int) -> Field:
        field = Field(data.name, NOWHERE, self.read(data.type), record)
        natural = field.type.alignment
        field.offset, field.bits, field.packed = (
            offset,
            data.bits,
            bool((offset | record.alignment) % natural),
        )
        return field


def _named_fields(data: datatypes.RecordType, start: int) -> Iterator[tuple[datatypes.Field, int]]:
    """Yields the fields that a class's own names reach, with their offsets. Some are in anonymous members."""
    for field in data.fields:
        if not field.name and isinstance(field.type, datatypes.RecordType):
            yield from _named_fields(field.type, start + field.offset)
        elif not field.base:
            yield field, start + field.offset


def _user_types_in(data: DataType) -> Iterator[DataType]:
    """Yields the user's classes and enumerations that the name of a library template's instance mentions."""
    for each in data.arguments if isinstance(data, datatypes.RecordType) else ():
        while isinstance(each, datatypes.PointerType | datatypes.ArrayType):
            each = each.target if isinstance(each, datatypes.PointerType) else each.element
        each = each.unqualified or each
        if each.library:
            yield from _user_types_in(each)
        elif isinstance(each, datatypes.RecordType | datatypes.EnumType) and each.name not in _BY_NAME:
            yield each


def _enumeration(data: datatypes.EnumType, name: str, outer: Scope) -> Enumeration:
    made = Enumeration(name, outer, scoped=data.promotes_to is None)
    made.underlying, made.promoted = _BY_SCALAR[data.scalar], _BY_SCALAR[data.promotes_to or data.scalar]
    made.values = data.enumerators
    for enumerator, value in data.enumerators.items():
        made.scope.names[enumerator] = ExpressionAlias(
            enumerator, NOWHERE, tree.Const(made.type, NOWHERE, value)
        )
    return made
