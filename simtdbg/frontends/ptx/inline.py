"""Lowers the `asm` statements of another front end. It depends on nothing but the IR."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from simtdbg.base.errors import CompileError, UnsupportedError
from simtdbg.base.source import SourceFile, Span
from simtdbg.frontends.ptx.bodies import Body
from simtdbg.frontends.ptx.builder import Builder, Library
from simtdbg.frontends.ptx.instructions import hidden_state
from simtdbg.frontends.ptx.kernels import complete_kernels
from simtdbg.frontends.ptx.names import Names, Virtual
from simtdbg.frontends.ptx.parser import Parser
from simtdbg.frontends.ptx.steps import Frame
from simtdbg.frontends.ptx.types import TYPES
from simtdbg.ir.code import Block, Function, Scope
from simtdbg.ir.scalars import Scalar
from simtdbg.ir.values import Constant, Operand, Register, Static

# The type of the register that each constraint asks for. "b" is LLVM's letter for a predicate.
CONSTRAINTS = {
    letter: TYPES[name]
    for letter, name in zip("bchrlfd", ("pred", "b8", "b16", "b32", "b64", "f32", "f64"), strict=True)
}
IMMEDIATES = ("n", "i")


class AsmOperand(NamedTuple):
    """One of `%0`, `%1` and so on.

    A narrow value has zeros above it. An immediate is a `Constant`, and an output with "=" has no value.
    """

    constraint: str  # such as "=r", "+f", "l", "n", or "0" for an input that is tied to an output
    value: Operand | None


class Site(NamedTuple):
    """Where an `asm` statement goes: at the end of the last of `blocks`, to which it may add more."""

    function: Function
    blocks: list[Block]
    span: Span
    scope: Scope
    statement: Span | None = None  # the one that its first instruction begins
    exit: Block | None = None  # in a kernel, where `exit` leads


class InlineAssembler:
    """A compilation needs one. It calls `lower` for each statement, and `complete` before the passes run."""

    def __init__(self) -> None:
        self._library = Library()
        self.statics = self._library.statics
        self._functions: dict[
            Function, tuple[Frame, Names]
        ] = {}  # the carry, and what is declared outside braces
        self._count = 0

    @property
    def block_state(self) -> Static | None:
        """The shared array that a kernel must set up if it reaches it."""
        return self.statics.get(hidden_state.SHARED_NAME)

    def lower(self, text: str, operands: Sequence[AsmOperand], site: Site) -> list[Register]:
        """Lowers a template in GCC's notation, and returns the register of each output, in order."""
        self._count += 1
        if site.function not in self._functions:
            self._functions[site.function] = Frame(lambda name: None), Names(None, named=False)
        frame, outer = self._functions[site.function]
        frame.exit, names = site.exit, Names(outer, named=False)
        b = Builder(self._library, site.function, site.blocks, site.span)
        b.scope, b.statement = site.scope, site.statement
        try:
            outputs = self._bind(b, operands, names)
            template = re.sub(r"%(%|=|\d{1,9})", lambda found: self._expand(found[1], operands), text)
            if template.count("{") != template.count("}"):
                raise UnsupportedError("braces that open in one asm statement and close in another")
            Body(b, frame).lower(Parser(SourceFile("<asm>", template)).fragment(), names)
        except (CompileError, UnsupportedError) as error:
            raise type(error)(error.message, site.span) from None
        for name, declaration in names.registers.items():
            outer.registers[name] = declaration
            outer.meanings |= {name: names.meanings[name]} if name in names.meanings else {}
        b.start(Block())
        return outputs

    def complete(self, functions: Iterable[Function]) -> None:
        """Finishes the kernels among some functions, all of whose callees have been lowered."""
        complete_kernels(self._library, [each for each in functions if each.arguments])

    def _expand(self, word: str, operands: Sequence[AsmOperand]) -> str:
        if not word.isdigit():
            return word if word == "%" else str(self._count)
        if int(word) >= len(operands):
            raise CompileError(f"this asm statement has no operand %{word}")
        constraint, value = operands[int(word)]
        if constraint in IMMEDIATES and isinstance(value, Constant):
            return str(value.value)
        return f"%{constraint if constraint.isdecimal() else word}"

    def _bind(self, b: Builder, operands: Sequence[AsmOperand], names: Names) -> list[Register]:
        outputs = []
        for number, (constraint, value) in enumerate(operands):
            if constraint in IMMEDIATES:
                continue
            if type := CONSTRAINTS.get(constraint.lstrip("=+&")):
                names.meanings[f"%{number}"] = Virtual(
                    Register(Scalar.U32 if type.bits < 32 else type.scalar), type
                )
            bound = names.meanings.get(f"%{constraint if constraint.isdecimal() else number}")
            if not isinstance(bound, Virtual):
                raise UnsupportedError(f'the asm constraint "{constraint}"')
            if value is not None:
                if value.type.size != bound.register.type.size:
                    raise CompileError(
                        f'operand %{number} does not have the size that "{constraint}" asks for'
                    )
                b.value(bound.register).set(b.value(value))
            if constraint[0] in "=+":
                outputs.append(bound.register)
        return outputs
