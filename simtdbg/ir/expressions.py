"""A debugger's expression, compiled to run beside a stopped function."""

from collections.abc import Mapping
from dataclasses import dataclass

from simtdbg.ir.code import Function
from simtdbg.ir.datatypes import DataType
from simtdbg.ir.intrinsics import Builtin, Special
from simtdbg.ir.values import Local, Register


@dataclass(frozen=True)
class KnownValue:
    """A value that the debugger holds, such as an earlier result."""

    type: DataType
    data: bytes


# What the debugger's own names, such as `$1`, stand for: a value, or what a thread reads from the machine.
Binding = KnownValue | Special | Builtin
Bindings = Mapping[str, Binding]


@dataclass(eq=False)
class CompiledExpression:
    """`function` gets `arguments` from the stopped frame: its registers, and its locals' addresses.

    It returns the expression's result, then a new value for each register of `updates`.
    """

    function: Function
    arguments: list[Register | Local]
    updates: list[Register]
    type: DataType
    # Whether the result is the address of the value, which is so for an lvalue, an array or a record.
    # The address may lie in the expression's own stack, where it is valid until the next expression runs.
    indirect: bool
