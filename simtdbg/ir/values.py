"""The operands of instructions: registers, constants, and the addresses of variables and functions."""

from dataclasses import dataclass, field
from enum import IntEnum, auto
from typing import ClassVar

from simtdbg.base.source import Span
from simtdbg.ir.datatypes import DataType
from simtdbg.ir.scalars import POINTER, Scalar


class Space(IntEnum):
    """Where an object lives."""

    HOST = 1
    PINNED = auto()
    MANAGED = auto()
    GLOBAL = auto()
    CONSTANT = auto()
    PARAMETER = auto()  # a launch's arguments
    SHARED = auto()
    LOCAL = auto()  # a device thread's stack
    STACK = auto()  # the host's
    CODE = auto()


@dataclass(eq=False, slots=True)
class Register:
    """One value per lane. Only active lanes are written, and it may be written any number of times."""

    type: Scalar
    name: str = ""  # of the variable or member that it holds; a temporary has none


@dataclass(frozen=True, slots=True)
class Constant:
    type: Scalar
    bits: int  # unsigned, so that -0.0 and NaN compare as themselves

    @classmethod
    def of(cls, scalar: Scalar, value: float) -> "Constant":
        return cls(scalar, scalar.bits_of(value))

    @property
    def value(self) -> float:
        return self.type.from_bits(self.bits)


@dataclass(eq=False)
class Storage:
    """A variable or a temporary object. As an operand it is the object's address."""

    type: ClassVar[Scalar] = POINTER
    name: str  # empty for a temporary
    data_type: DataType
    alignment: int
    span: Span


@dataclass(frozen=True, slots=True)
class Piece:
    """The register that holds one member of a local, after the local has been moved to registers."""

    offset: int
    stored_as: Scalar
    register: Register


@dataclass(eq=False)
class Local(Storage):
    """A variable on its thread's stack, unless the passes moved it to the registers in `pieces`."""

    parameter: bool = False
    pieces: tuple[Piece, ...] | None = None
    restricted: bool = False  # a `__restrict__` parameter


@dataclass(eq=False)
class Symbol:
    """Something with code. As an operand it is a function pointer."""

    type: ClassVar[Scalar] = POINTER
    name: str


@dataclass(frozen=True, slots=True)
class Relocation:
    """An address within a static object's first value."""

    offset: int
    target: "Static | Symbol"
    addend: int = 0


@dataclass(eq=False)
class Static(Storage):
    """An object that lives for the whole run.

    In `Space.SHARED` each block has its own, which starts uninitialised.
    """

    space: Space = Space.HOST
    initial: bytes = b""  # the rest is zero
    relocations: list[Relocation] = field(default_factory=list)
    read_only: bool = False
    dynamic: bool = False  # `extern __shared__`


@dataclass(eq=False)
class Buffer(Static):
    """What a launch without host code passes for a pointer. Its name and span are the parameter's."""

    initialised: bool = True
    origin: int = 0  # where element 0 lies; the bytes before it keep an array's alignment, or run backwards
    owned: bytes | None = None  # for a view with gaps or an `origin`: 1 for each byte that belongs to it


Operand = Register | Constant | Local | Static | Symbol
