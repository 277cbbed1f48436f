"""Names functions, variables and types so that two compilations agree on which are the same.

A spelled name does not do: two lambdas of a template, or two files' local classes, can be spelled alike.
"""

from __future__ import annotations

import hashlib
import os
from enum import IntEnum
from typing import NamedTuple

from simtdbg.base.source import SourceFile, Span
from simtdbg.frontends.cuda.object_code import Key
from simtdbg.frontends.cuda.semantics.declarations.functions import is_internal
from simtdbg.frontends.cuda.semantics.model import types
from simtdbg.frontends.cuda.semantics.model.entities import Enumeration, Function, Record, Template, Variable
from simtdbg.frontends.cuda.semantics.model.scopes import Scope, ScopeKind
from simtdbg.frontends.cuda.syntax.declaration_skeleton import CONVERSION
from simtdbg.ir.code import Side
from simtdbg.ir.values import Space


class _Reach(IntEnum):
    """Where a name means the same thing. One that is made of others has the narrowest of theirs."""

    LIBRARY = 0  # it has no part of the user's
    PROGRAM = 1
    FILE = 2
    NOWHERE = 3


class _Name(NamedTuple):
    digest: bytes
    reach: _Reach


def digest_of(*parts: object) -> bytes:
    return hashlib.blake2b(ascii(parts).encode(), digest_size=16).digest()


def _key(name: _Name, widest: _Reach) -> Key | None:
    return None if name.reach is _Reach.NOWHERE else Key(name.digest, name.reach <= widest)


def _place(span: Span, scope: Scope) -> int | str:
    """Tells apart things that their name does not. Files reach one header by different paths."""
    if scope.frame:
        return span.start - scope.frame.function.span.start
    return f"{os.path.basename(span.file.name)}:{span.start}"


class Keys:
    def __init__(self) -> None:
        self.typed: set[SourceFile] = set()  # expressions and launches, of which no two are the same
        self._names: dict[object, _Name] = {}

    def of_function(self, function: Function, side: Side) -> Key | None:
        """Files share only the library's host code. The rest depends on each file's macros and flags."""
        name = self._joined(function, side.name)
        if not (key := _key(name, _Reach.LIBRARY)) or side is Side.DEVICE:
            return key and key._replace(is_shared=False)
        is_public = name.reach is _Reach.PROGRAM and not function.span.file.library
        return key._replace(shares_address=is_public)

    def of_variable(self, variable: Variable, space: Space) -> Key | None:
        name, function = self._joined(variable, space.name), variable.frame and variable.frame.function
        if not variable.static:
            return None
        if (
            function and space is not Space.HOST
        ):  # each file has its own instances of a template's device code
            is_shared = "inline" in function.words and not (function.template or function.scope.templated)
        else:
            is_shared = space is not Space.SHARED
        return _key(name, _Reach.PROGRAM if is_shared else _Reach.LIBRARY)

    def of_type(self, type: types.Type) -> Key | None:
        return _key(self._name(type), _Reach.PROGRAM)

    def _reach_of(self, span: Span, is_private: bool = False) -> _Reach:
        if span.file in self.typed:
            return _Reach.NOWHERE
        return _Reach.LIBRARY if span.file.library else _Reach.FILE if is_private else _Reach.PROGRAM

    def _joined(self, *parts: object) -> _Name:
        names = [self._name(each) for each in parts if not isinstance(each, _Reach)]
        reaches = [*(each.reach for each in names), *(each for each in parts if isinstance(each, _Reach))]
        return _Name(digest_of(*(each.digest for each in names)), max(reaches, default=_Reach.LIBRARY))

    def _name(self, part: object) -> _Name:
        if part is None or isinstance(part, str | int):
            return _Name(ascii(part).encode(), _Reach.LIBRARY)
        if isinstance(part, tuple):
            return self._joined(*part)
        if part not in self._names:
            self._names[part] = _Name(b"", _Reach.NOWHERE)  # a name that needs itself has none
            self._names[part] = self._joined(*self._parts(part))
        return self._names[part]

    def _parts(self, part: object) -> tuple[object, ...]:
        match part:
            case Scope():
                return self._scope_parts(part)
            case Function():
                type, template = part.type, part.template
                return (
                    *(part.scope, part.name, type.parameters, type.variadic, type.qualifiers),
                    *(type.result if part.name == CONVERSION else None, template, part.arguments),
                    *(
                        bool(part.record),
                        bool(part.forwards_to),
                        self._reach_of(part.span, is_internal(part)),
                    ),
                )
            case Variable():
                place = _place(part.span, part.scope) if part.frame or not part.name else None
                return part.scope, part.name, part.arguments, place, self._reach_of(part.span, part.internal)
            case Record():
                is_local = bool(part.outer.frame)
                place = _place(part.span, part.outer) if is_local or not part.name else None
                reach = _Reach.NOWHERE if part.is_closure and not is_local else self._reach_of(part.span)
                return part.outer, part.name, part.arguments, place, reach
            case Enumeration():
                reach = _Reach.LIBRARY if part.outer.library else _Reach.PROGRAM
                return part.outer, part.name, None if part.name else tuple(part.values), reach
            case Template() if part.span.file.library:
                return part.scope, part.name, _place(part.span, part.scope)
            case Template():
                return part.scope, part.name, part.declaration.conditions, _Reach.PROGRAM
            case types.Value():
                return part.type, part.value
            case types.Type():
                return part.const, part.volatile, *self._type_parts(part)
        return (_Reach.NOWHERE,)

    @staticmethod
    def _scope_parts(scope: Scope) -> tuple[object, ...]:
        while scope.kind is not ScopeKind.NAMESPACE and scope.parent:
            if scope.record:
                return (scope.record,)
            if scope.frame:
                return (scope.frame.function,)
            scope = scope.parent
        return scope.prefix, scope.internal, _Reach.FILE if scope.internal and not scope.library else None

    @staticmethod
    def _type_parts(type: types.Type) -> tuple[object, ...]:
        match type:
            case types.Class():
                return (type.record,)
            case types.Enum():
                return (type.enumeration,)
            case types.MemberPointer():
                return type.owner, type.target
            case types.Indirection():
                return type.name, type.target
            case types.Array():
                return type.element, type.length
            case types.FunctionType():
                return type.result, type.parameters, type.variadic, type.qualifiers
        return (type.name,)
