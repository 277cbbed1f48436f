"""C++ types and template arguments. Each distinct type is created once, so `is` compares them."""

from __future__ import annotations

import copy
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self, TypeAlias
from weakref import WeakValueDictionary

from simtdbg.ir.scalars import POINTER, Scalar

if TYPE_CHECKING:
    from simtdbg.frontends.cuda.semantics.model.entities import (
        Enumeration,
        Function,
        Record,
        Template,
        Variable,
    )


class Type:
    const = volatile = False
    dependent = False  # mentions a template parameter that has no argument yet
    scalar: Scalar | None = None  # how one is stored, if it is a single machine value
    size = alignment = 1
    depth = 0  # how many pointers and arrays it is made of
    signatures = 0  # how many function types its name spells out

    def __init__(self, name: str = "") -> None:
        self.name = name
        self._plain: Any = self
        self._variants: dict[tuple[bool, bool], Any] = {(False, False): self}
        self._derived: dict[object, Type] = {}

    @property
    def plain(self) -> Self:
        """This type without const and volatile."""
        return self._plain  # type: ignore[no-any-return]

    def with_qualifiers(self, const: bool, volatile: bool) -> Self:
        variant: Self | None = self._variants.get((const, volatile))
        if variant is None:
            variant = self._variants[const, volatile] = copy.copy(self.plain)
            variant.const, variant.volatile, variant._derived = const, volatile, {}
        return variant

    def qualified(self, const: bool = False, volatile: bool = False) -> Self:
        return self.with_qualifiers(self.const or const, self.volatile or volatile)

    def qualified_as(self, other: Type) -> Self:
        return self.qualified(other.const, other.volatile)

    def covers(self, other: Type) -> bool:
        """Tells whether this type has every qualifier that the other has."""
        return self.const >= other.const and self.volatile >= other.volatile

    @property
    def pointer(self) -> Pointer:
        found = self._derived.get("*")
        if not isinstance(found, Pointer):
            found = self._derived["*"] = Pointer(self)
        return found

    def reference(self, rvalue: bool = False) -> Reference:
        if isinstance(self, Reference):
            return self.target.reference(rvalue and self.rvalue)
        key = "&&" if rvalue else "&"
        found = self._derived.get(key)
        if not isinstance(found, Reference):
            found = self._derived[key] = Reference(self, rvalue)
        return found

    def member_of(self, owner: Type) -> MemberPointer:
        found = owner._derived.get(self)
        if not isinstance(found, MemberPointer):
            found = owner._derived[self] = MemberPointer(self, owner)
        return found

    def array(self, length: Length) -> Array:
        if not isinstance(length, int | None):
            return Array(self, length)
        found = self._derived.get(length)
        if not isinstance(found, Array):
            found = self._derived[length] = Array(self, length)
        return found

    @property
    def referent(self) -> Type:
        """The type referred to, or this type if it is not a reference."""
        return self.target if isinstance(self, Reference) else self

    @property
    def decayed(self) -> Type:
        """The type after array-to-pointer or function-to-pointer conversion, without qualifiers."""
        if isinstance(self, Array):
            return self.element.pointer
        return self.pointer if isinstance(self, FunctionType) else self.plain

    def qualifier_words(self) -> list[str]:
        words = ["const"] if self.const else []
        return [*words, "volatile"] if self.volatile else words

    def spell(self, inner: str = "") -> str:
        """Returns the C++ spelling of a declaration of `inner` with this type."""
        words = " ".join([*self.qualifier_words(), self.base_name()])
        return f"{words} {inner}" if inner else words

    def base_name(self) -> str:
        return self.name

    def __str__(self) -> str:
        return self.spell()


class Number(Type):
    def __init__(self, name: str, scalar: Scalar | None, rank: int) -> None:
        super().__init__(name)
        self.scalar = scalar
        self.rank = rank
        self.size = self.alignment = scalar.size if scalar else 16
        self.is_float = rank >= _FLOAT_RANK
        self.is_signed = scalar.is_signed if scalar else "unsigned" not in name


class NullPointer(Type):
    scalar = POINTER
    size = alignment = 8


class Indirection(Type):
    """A pointer, a reference or a pointer to a member."""

    scalar = POINTER
    size = alignment = 8

    def __init__(self, target: Type, symbol: str) -> None:
        super().__init__(symbol)
        self.target, self.depth = target, target.depth + 1
        self.dependent, self.signatures = target.dependent, target.signatures

    def spell(self, inner: str = "") -> str:
        words = " ".join([*self.qualifier_words(), inner] if inner else self.qualifier_words())
        wrapped = isinstance(self.target, Array | FunctionType)
        return self.target.spell(f"({self.name}{words})" if wrapped else self.name + words)


class Pointer(Indirection):
    def __init__(self, target: Type) -> None:
        super().__init__(target, "*")


class Reference(Indirection):
    def __init__(self, target: Type, rvalue: bool) -> None:
        super().__init__(target, "&&" if rvalue else "&")
        self.rvalue = rvalue

    def with_qualifiers(self, const: bool, volatile: bool) -> Self:
        return self


class MemberPointer(Indirection):
    """A pointer to a member. It holds a field's offset plus one, or a function that takes `this` first."""

    def __init__(self, target: Type, owner: Type) -> None:
        super().__init__(target, f"{owner}::*")
        self.owner = owner
        self.dependent |= owner.dependent


class Array(Type):
    """An array, qualified as its element is.

    A variable-length array's length is the `Variable` that holds it.
    """

    def __init__(self, element: Type, length: Length) -> None:
        super().__init__()
        self.element, self.depth = element, element.depth + 1
        self.length, self.signatures = length, element.signatures
        self.const, self.volatile = element.const, element.volatile
        self.dependent = element.dependent or isinstance(length, Type)
        if element.plain is not element:
            self._plain = element.plain.array(length)

    def with_qualifiers(self, const: bool, volatile: bool) -> Array:
        return self.element.with_qualifiers(const, volatile).array(self.length)

    @property
    def size(self) -> int:  # type: ignore[override]
        return self.element.size * (self.length if isinstance(self.length, int) else 0)

    @property
    def alignment(self) -> int:  # type: ignore[override]
        return self.element.alignment

    def spell(self, inner: str = "") -> str:
        return self.element.spell(f"{inner}[{self.length if isinstance(self.length, int) else ''}]")


class FunctionType(Type):
    """A function's type, made by `function_type`.

    A member's `qualifiers` are among const, volatile, & and &&.
    """

    def __init__(
        self, result: Type, parameters: tuple[Type, ...], variadic: bool, qualifiers: tuple[str, ...]
    ) -> None:
        super().__init__()
        self.result, self.parameters = result, parameters
        self.variadic, self.qualifiers = variadic, qualifiers
        self.signatures = 1 + sum(part.signatures for part in (result, *parameters))
        self.dependent = result.dependent or any(parameter.dependent for parameter in parameters)

    def with_qualifiers(self, const: bool, volatile: bool) -> Self:
        return self

    def returning(self, result: Type) -> FunctionType:
        return function_type(result, self.parameters, self.variadic, self.qualifiers)

    @property
    def signature(self) -> str:
        names = [*map(str, self.parameters)]
        listed = ", ".join([*names, "..."] if self.variadic else names)
        return " ".join([f"({listed})", *self.qualifiers])

    def spell(self, inner: str = "") -> str:
        return self.result.spell(inner + self.signature)


_FUNCTION_TYPES: WeakValueDictionary[object, FunctionType] = WeakValueDictionary()


def function_type(
    result: Type, parameters: tuple[Type, ...], variadic: bool = False, qualifiers: tuple[str, ...] = ()
) -> FunctionType:
    # Keys hold ids, which the value keeps valid, so that this table keeps no program alive.
    key = (id(result), tuple(map(id, parameters)), variadic, qualifiers)
    found = _FUNCTION_TYPES.get(key)
    if found is None:
        found = _FUNCTION_TYPES[key] = FunctionType(result, parameters, variadic, qualifiers)
    return found


class Class(Type):
    def __init__(self, record: Record) -> None:
        super().__init__()
        self.record = record

    @property
    def size(self) -> int:  # type: ignore[override]
        return self.record.completed().size

    @property
    def alignment(self) -> int:  # type: ignore[override]
        return self.record.completed().alignment

    def base_name(self) -> str:
        return self.record.full_name


class Enum(Type):
    def __init__(self, enumeration: Enumeration) -> None:
        super().__init__()
        self.enumeration = enumeration

    @property
    def scalar(self) -> Scalar | None:  # type: ignore[override]
        return self.enumeration.underlying.scalar

    @property
    def size(self) -> int:  # type: ignore[override]
        return self.enumeration.underlying.size

    alignment = size

    def base_name(self) -> str:
        return self.enumeration.full_name


class Dependent(Type):
    """A type or value in a template's signature that depends on a parameter and allows no deduction."""

    dependent = True


class Placeholder(Dependent):
    """A template parameter of any kind, or `auto`."""

    def __init__(self, name: str, pack: bool = False) -> None:
        super().__init__(name)
        self.pack = pack


class TemplateId(Dependent):
    """A template with dependent arguments, such as `vector<T>`."""

    def __init__(self, template: Template | Type, arguments: list[Argument]) -> None:
        super().__init__(template.name + spell_arguments(arguments))
        self.template, self.arguments = template, arguments


class Expansion(Dependent):
    """A pack expansion, such as `T...`."""

    def __init__(self, pattern: Type) -> None:
        super().__init__(f"{pattern}...")
        self.pattern = pattern


@dataclass(frozen=True, slots=True)
class Value:
    """A non-type template argument."""

    type: Type
    value: int | Function | Variable

    def __str__(self) -> str:
        if not isinstance(self.value, int):
            return self.value.full_name
        return ("false", "true")[self.value] if self.type is BOOL else str(self.value)


Length: TypeAlias = "int | Variable | Type | None"
Argument: TypeAlias = "Type | Value | Template | tuple[Argument, ...]"  # a tuple is a pack


def flattened(arguments: tuple[Argument, ...] | list[Argument]) -> list[Argument]:
    """Returns template arguments with each pack replaced by its elements."""
    return [
        one for argument in arguments for one in (argument if isinstance(argument, tuple) else [argument])
    ]


def spell_arguments(arguments: tuple[Argument, ...] | list[Argument]) -> str:
    return f"<{', '.join(map(str, flattened(arguments)))}>"


_FLOAT_RANK = 10
VOID = Type("void")
NULLPTR = NullPointer("std::nullptr_t")
BOOL = Number("bool", Scalar.U8, 0)
CHAR = Number("char", Scalar.S8, 1)
SIGNED_CHAR, UNSIGNED_CHAR = Number("signed char", Scalar.S8, 1), Number("unsigned char", Scalar.U8, 1)
SHORT, UNSIGNED_SHORT = Number("short", Scalar.S16, 2), Number("unsigned short", Scalar.U16, 2)
WCHAR = Number("wchar_t", Scalar.S32, 2)
CHAR16, CHAR32 = Number("char16_t", Scalar.U16, 2), Number("char32_t", Scalar.U32, 2)
INT, UNSIGNED = Number("int", Scalar.S32, 3), Number("unsigned int", Scalar.U32, 3)
LONG, UNSIGNED_LONG = Number("long", Scalar.S64, 4), Number("unsigned long", Scalar.U64, 4)
LONG_LONG, UNSIGNED_LONG_LONG = (
    Number("long long", Scalar.S64, 5),
    Number("unsigned long long", Scalar.U64, 5),
)
INT128, UNSIGNED_INT128 = Number("__int128", None, 6), Number("unsigned __int128", None, 6)
FLOAT, DOUBLE = Number("float", Scalar.F32, _FLOAT_RANK), Number("double", Scalar.F64, _FLOAT_RANK + 1)
LONG_DOUBLE = Number("long double", None, _FLOAT_RANK + 2)
SIZE = UNSIGNED_LONG
AUTO, DECLTYPE_AUTO = Placeholder("auto"), Placeholder("decltype(auto)")
# The types of expressions that only their context can finish.
BRACED, OVERLOADED = Type("a braced list"), Type("an overloaded function")

UNSIGNED_OF = {
    CHAR: UNSIGNED_CHAR,
    SHORT: UNSIGNED_SHORT,
    INT: UNSIGNED,
    LONG: UNSIGNED_LONG,
    LONG_LONG: UNSIGNED_LONG_LONG,
    INT128: UNSIGNED_INT128,
}
NUMBER_OF = {
    Scalar.S32: INT,
    Scalar.U32: UNSIGNED,
    Scalar.S64: LONG_LONG,
    Scalar.U64: UNSIGNED_LONG_LONG,
    Scalar.F32: FLOAT,
    Scalar.F64: DOUBLE,
}


def is_arithmetic(type: Type) -> bool:
    """Tells whether a type is a number, or an unscoped enumeration, which converts to one."""
    return isinstance(type, Number) or (isinstance(type, Enum) and not type.enumeration.scoped)


def is_float(type: Type) -> bool:
    return isinstance(type, Number) and type.is_float


def is_integer(type: Type) -> bool:
    return is_arithmetic(type) and not is_float(type)


def is_wide(type: Type) -> bool:
    """Tells whether a type is `__int128` or `long double`."""
    return isinstance(type, Number) and type.scalar is None


def is_scalar(type: Type) -> bool:
    return isinstance(type, Number | Pointer | Enum | NullPointer | MemberPointer)


def innermost(type: Type) -> Type:
    """Returns the element type of an array of any rank, or the type itself."""
    while isinstance(type, Array):
        type = type.element
    return type


def has_variable_length(type: Type) -> bool:
    return isinstance(type, Array) and (
        not isinstance(type.length, int | None) or has_variable_length(type.element)
    )


def promoted(type: Type) -> Number:
    if isinstance(type, Enum):
        return type.enumeration.promoted
    assert isinstance(type, Number)
    if type.rank >= INT.rank:
        return type.plain
    return UNSIGNED if type.plain is CHAR32 else INT


def common_number(left: Type, right: Type) -> Number:
    """Returns the type that the usual arithmetic conversions give two operands."""
    low, high = promoted(left), promoted(right)
    if low is high:
        return low
    if (low.rank, high.is_signed) > (high.rank, low.is_signed):
        low, high = high, low
    if not high.is_float and high.is_signed and not low.is_signed and low.size == high.size:
        return UNSIGNED_OF[high]
    return high


def base_distance(derived: Type, base: Type) -> int | None:
    """Returns the number of derivations from `base` to `derived`: 0 for the same type, None if unrelated."""
    if derived.plain is base.plain:
        return 0
    if not (isinstance(derived, Class) and isinstance(base, Class)):
        return None
    steps = [base_distance(direct.record.type, base) for direct in derived.record.completed().bases]
    return min((step + 1 for step in steps if step is not None), default=None)


Bindings = dict[Placeholder, Argument]


def is_dependent_argument(argument: Argument) -> bool:
    if isinstance(argument, tuple):
        return any(map(is_dependent_argument, argument))
    return isinstance(argument, Type) and argument.dependent
