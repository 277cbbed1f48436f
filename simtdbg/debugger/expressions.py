"""Expressions: the front end compiles them, and they run as probes beside the stopped thread.

On top of CUDA C++ they have gdb's `$` variables and `@N`.
"""

import re
from collections.abc import Callable

from simtdbg.base.errors import CompileError, SimtdbgError, UsageError
from simtdbg.debugger.codemap import is_split, program_counter
from simtdbg.debugger.declarations import declaration
from simtdbg.debugger.threads import Focus, Viewpoint, beside, viewpoint_of
from simtdbg.debugger.values import (
    EvaluationError,
    Value,
    number_type,
    read_memory,
    reason_for,
    scalar_of,
)
from simtdbg.debugger.variables import read_variable
from simtdbg.engine import HOST, IMAGE, PROBE_STACK, Code, Machine, WarpView, previews, unsigned
from simtdbg.ir.code import Function, Scope, Side
from simtdbg.ir.datatypes import ArrayType, DataType, PointerType
from simtdbg.ir.probes import Probe
from simtdbg.ir.scalars import Scalar
from simtdbg.ir.values import Space
from simtdbg.passes.pipeline import prepare_probe
from simtdbg.program import Program
from simtdbg.pynative.subset import lanes, wrap

MACHINE_VARIABLES = ("mask", "taken", "laneid", "warpid", "smid", "pc")
LARGEST_RECALLED = 1 << 16  # bytes of an earlier value, which goes into an expression as a string
_LITERAL = r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'"""
_DOLLAR = re.compile(rf"{_LITERAL}|(?<!\w)\$(\$?\w*)")
_NAME = re.compile(rf"{_LITERAL}|(?<![\w.$])(?<!->)([A-Za-z_]\w*)")
_SPACE_QUALIFIER = re.compile(r"@(?:global|shared|local|generic|constant|parameter|managed_global)\b")
_ASSIGNMENT = re.compile(r"(?<![=!<>])=(?!=)|<<=|>>=|\+\+|--")

Outcome = Value | EvaluationError


def names_in(text: str) -> set[str]:
    return {match[1] for match in _NAME.finditer(text) if match[1]}


def dollars_in(text: str) -> set[str]:
    return {match[1] for match in _DOLLAR.finditer(text) if match[1] is not None}


def _without_literals(text: str) -> str:
    return re.sub(_LITERAL, lambda literal: " " * len(literal[0]), text)


def arguments_in(text: str) -> list[str]:
    """Splits at the commas outside brackets."""
    depth, cuts = 0, [-1]
    for at, character in enumerate(_without_literals(text)):
        depth += (character in "([{") - (character in ")]}")
        cuts += [at] * (character == "," and not depth)
    return [text[start + 1 : end].strip() for start, end in zip(cuts, [*cuts[1:], None], strict=True)]


def assigns(text: str) -> bool:
    return bool(_ASSIGNMENT.search(_without_literals(text)))


def assigned_in(text: str) -> str:
    """The lvalue of an assignment or an increment."""
    found = _ASSIGNMENT.search(_without_literals(text))
    assert found
    return text[: found.start()].rstrip("+-*/%&|^ ") or text[found.end() :].strip()


def taken_lanes(machine: Machine, view: WarpView) -> int | None:
    """If the warp's next instruction is one of the user's branches."""
    if not view.ready:
        return None
    frame = view.frame
    if not is_split(frame.instruction):
        return None
    code = Code.at(machine.core, frame.pc)
    return unsigned(
        machine.backend(previews.taken_lanes, code, frame.address, wrap(view.mask), width=view.width)
    )


def _literal(value: Value) -> str:
    scalar = scalar_of(value.type)
    if value.unset or len(value.data) > LARGEST_RECALLED:
        raise EvaluationError("A value that is uninitialized, or as large as that, cannot be used again.")
    if scalar is None:
        data = "".join(f"\\{byte:o}" for byte in value.data)
        return f'(*({declaration(value.type, "(*)")})"{data}")'
    bits = int.from_bytes(value.data, "little")
    if scalar.is_float:
        return f"__simtdbg_{number_type(scalar).name}({bits:#x}ul)"
    return f"(({value.type.name}){bits:#x}ul)"


class Evaluator:
    def __init__(self, program: Program, machine: Machine, variables: dict[str, Value]) -> None:
        """`variables` has the user's own `$names`, and the history under its numbers."""
        self._program = program
        self._machine = machine
        self._variables = variables
        self._probes: dict[tuple[str, Function | None, Scope | None], Probe | SimtdbgError] = {}

    def top_level(self) -> Viewpoint:
        """For when no thread has a frame of the user's: only global names are in scope."""
        view = self._machine.warp(HOST) or self._machine.next_warp()
        if view is None or not view.live:
            raise UsageError("No thread is left to evaluate an expression.")
        return Viewpoint(view, view.group(), view.frame, 0)

    # Compiling.

    def _compile(self, text: str, function: Function, scope: Scope) -> Probe:
        key = (text, None, None) if function.library else (text, function, scope)
        if key not in self._probes:
            try:
                probe = self._program.compilation.expression(*key)
                prepare_probe(probe)
                self._probes[key] = probe
            except SimtdbgError as error:
                self._probes[key] = error
        found = self._probes[key]
        if isinstance(found, SimtdbgError):
            raise found.with_traceback(None)
        return found

    def _compile_with_host_names(self, text: str, function: Function, scope: Scope) -> Probe:
        """A pointer prints as `&d_in[3]`, so a kernel's expressions may use the host's names for memory."""
        try:
            return self._compile(text, function, scope)
        except CompileError:
            unknown = names_in(text) - {each.name for each in scope.variables()}
            pointers = self._host_pointers(unknown) if function.side is Side.DEVICE else {}
            if not pointers:
                raise
            return self._compile(
                _NAME.sub(lambda name: pointers.get(name[1], name[0]), text), function, scope
            )

    def _host_pointers(self, names: set[str]) -> dict[str, str]:
        host = viewpoint_of(self._machine, Focus())
        found = {}
        for frame in reversed([*host.group.user_frames()]) if host else ():
            for variable in reversed(list(frame.instruction.scope.variables())):
                if host and variable.name in names and isinstance(variable.data_type, PointerType):
                    value = read_variable(self._machine, host.view, frame, 0, variable)
                    region = self._machine.memory.find(int(value.number))
                    if (
                        region
                        and not value.unset
                        and region.space in (Space.GLOBAL, Space.MANAGED, Space.PINNED)
                    ):
                        found[variable.name] = _literal(value)
        return found

    def probe(self, text: str, viewpoint: Viewpoint) -> Probe:
        if not text.strip():
            raise UsageError("An expression is missing.")
        frame = viewpoint.frame
        expanded = self._expand(text, lambda name: self._machine_variable(name, viewpoint))
        return self._compile_with_host_names(expanded, frame.function, frame.instruction.scope)

    def condition(self, text: str, address: int) -> Probe:
        """For a trap. It must not mention `$taken`."""
        function, instruction = self._machine.linker.places[address]
        on_host = function.side is Side.HOST

        def machine_variable(name: str) -> str:
            if name == "pc":
                return str(program_counter(function, instruction))
            return str(int(name == "mask")) if on_host else f"__simtdbg_{name}()"

        expanded = self._expand(text, machine_variable)
        probe = self._compile_with_host_names(f"({expanded}) ? 1 : 0", function, instruction.scope)
        if probe.updates or assigns(text):
            raise UsageError(f"The condition '{text}' assigns. To compare, write ==.")
        return probe

    def _expand(self, text: str, machine_variable: Callable[[str], str]) -> str:
        def replacement(match: re.Match[str]) -> str:
            if match[1] is None:
                return match[0]
            return (
                machine_variable(match[1])
                if match[1] in MACHINE_VARIABLES
                else _literal(self.recall(match[1]))
            )

        return _DOLLAR.sub(replacement, _SPACE_QUALIFIER.sub("", text))

    def recall(self, name: str) -> Value:
        count = sum(each.isdigit() for each in self._variables)
        if back := re.fullmatch(r"(?:\$([0-9]{0,9}))?", name):
            name = str(count - int(back[1] or len(name)))
        if name not in self._variables:
            if name.lstrip("-").isdigit():
                raise UsageError(f"History has not yet reached ${name}.")
            raise UsageError(f"${name} is not set. The machine's own are ${', $'.join(MACHINE_VARIABLES)}.")
        return self._variables[name]

    def _machine_variable(self, name: str, viewpoint: Viewpoint) -> str:
        view = viewpoint.view
        if name == "pc":
            return str(program_counter(viewpoint.frame.function, viewpoint.frame.instruction))
        if name in ("mask", "taken"):
            mask = view.mask if name == "mask" else taken_lanes(self._machine, view)
            if mask is None:
                raise EvaluationError("$taken has a value only at a branch: run `split` first.")
            return f"{mask:#x}u" + "l" * (view.width > 32)
        if view.id == HOST:
            raise EvaluationError(f"${name} has no value on the host.")
        return f"__simtdbg_{name}()"

    # Evaluating.

    def value(self, text: str, viewpoint: Viewpoint) -> Value:
        recalled = re.fullmatch(r"\s*\$(\$?\w*)\s*", text)
        if recalled and recalled[1] not in MACHINE_VARIABLES:
            return self.recall(recalled[1])
        outcome = self._in_group(text, viewpoint, 1 << viewpoint.lane)[viewpoint.lane]
        if isinstance(outcome, EvaluationError):
            raise outcome
        return outcome

    def integer(self, text: str, viewpoint: Viewpoint) -> int:
        value = self.value(text, viewpoint)
        if value.unset or isinstance(value.number, float):
            raise EvaluationError(
                f"'{text.strip()}' is {'uninitialized' if value.unset else 'not an integer'}."
            )
        return int(value.number)

    def in_lanes(self, text: str, viewpoint: Viewpoint, mask: int) -> dict[int, Outcome]:
        """Each lane reads it in its own scope. One where it means nothing is left out."""
        outcomes = self._in_group(text, viewpoint, mask & viewpoint.group.mask)
        for other in beside(viewpoint):
            if other.group.mask & mask & ~viewpoint.group.mask:
                try:
                    outcomes |= self._in_group(text, other, mask & other.group.mask)
                except CompileError:
                    continue
        return outcomes

    def true_lanes(self, text: str, viewpoint: Viewpoint, mask: int) -> int:
        outcomes = self._in_group(f"({text}) ? 1 : 0", viewpoint, mask)
        return sum(1 << lane for lane, each in outcomes.items() if isinstance(each, Value) and each.number)

    def type_of(self, text: str, viewpoint: Viewpoint) -> DataType:
        """Of an expression, or what a type's name stands for."""
        if "@" in _without_literals(_SPACE_QUALIFIER.sub("", text)):
            return self.value(text, viewpoint).type
        try:
            return self.probe(text, viewpoint).type
        except CompileError as error:
            try:
                return self.probe(f"*({text} *)0", viewpoint).type
            except CompileError:
                raise error from None

    def _in_group(self, text: str, viewpoint: Viewpoint, mask: int) -> dict[int, Outcome]:
        text = _SPACE_QUALIFIER.sub("", text)
        repeat_at = _without_literals(text).rfind("@")
        if repeat_at >= 0:
            return self._repeated(text[:repeat_at], text[repeat_at + 1 :], viewpoint, mask)
        probe = self.probe(text, viewpoint)
        if probe.updates:
            raise EvaluationError(f"'{text.strip()}' may change a variable. To do that, use `set var`.")
        if not mask:
            return {}
        # The whole group takes part, for the sake of votes and shuffles; but no other lane's fault counts.
        result = self._machine.probes.run(probe, viewpoint.view, viewpoint.frame, viewpoint.group.mask)
        if result.failed & mask and result.failed & ~mask:
            result = self._machine.probes.run(probe, viewpoint.view, viewpoint.frame, mask)
        outcomes: dict[int, Outcome] = {}
        for lane in lanes(mask):
            try:
                if result.failed >> lane & 1:
                    raise EvaluationError(f"Cannot evaluate '{text.strip()}': {reason_for(result.fault)}.")
                raw = result.values[lane].tobytes() if result.values is not None else b""
                outcomes[lane] = self._result(probe, raw, lane, bool(result.unset >> lane & 1), text)
            except EvaluationError as error:
                outcomes[lane] = error
        return outcomes

    def _result(self, probe: Probe, raw: bytes, lane: int, unset: bool, text: str) -> Value:
        machine, double = self._machine, self._machine.probes.double
        if not probe.indirect:
            data = raw[: probe.type.size]
            value = Value(probe.type, data, bytes([not unset]) * len(data))
            if isinstance(probe.type, PointerType) and self.is_borrowed(int(value.number), lane):
                raise EvaluationError(f"'{text.strip()}' has no address: the variable is in a register.")
            return value
        if unset:
            raise EvaluationError(f"Cannot evaluate '{text.strip()}': its address is uninitialized.")
        return read_memory(machine, double, lane, int.from_bytes(raw, "little"), probe.type)

    def is_borrowed(self, pointer: int, lane: int) -> bool:
        """Whether it leads into the last probe's own stack: to a temporary, or a copy of registers."""
        return (
            PROBE_STACK
            <= self._machine.memory.address_of(pointer, 1, self._machine.probes.double, lane)
            < IMAGE
        )

    def _repeated(self, first: str, count: str, viewpoint: Viewpoint, mask: int) -> dict[int, Outcome]:
        length = self.integer(count, viewpoint)
        if length <= 0:
            raise EvaluationError("The number after @ must be positive.")
        outcomes = self._in_group(first, viewpoint, mask)
        for lane, start in outcomes.items():
            if isinstance(start, Value):
                if start.pointer is None:
                    raise EvaluationError("Only values in memory can be extended with '@'.")
                head, bracket, tail = start.type.name.partition("[")
                name = f"{head.rstrip()} [{length}]{bracket}{tail}"
                array = ArrayType(name, length * start.type.size, start.type, length)
                try:
                    outcomes[lane] = read_memory(
                        self._machine, self._machine.probes.double, lane, start.pointer, array
                    )
                except EvaluationError as error:
                    outcomes[lane] = error
        return outcomes

    def assignment(self, text: str, viewpoint: Viewpoint, focus: Focus) -> Callable[[], Value]:
        """What carries it out, now and in a replay."""
        probe = self.probe(text, viewpoint)

        def assign() -> Value:
            now = viewpoint_of(self._machine, focus) or self.top_level()
            result = self._machine.probes.run(probe, now.view, now.frame, 1 << now.lane, may_write=True)
            if result.failed:
                raise EvaluationError(f"Cannot carry out '{text.strip()}': {reason_for(result.fault)}.")
            if result.values is None:
                return Value.of(number_type(Scalar.S32), 0)
            return self._result(probe, result.values[now.lane].tobytes(), now.lane, False, text)

        return assign
