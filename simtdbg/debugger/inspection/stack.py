"""The frames of the focused thread's call stack, and the variables in each."""

from collections.abc import Iterable
from dataclasses import dataclass

from simtdbg.base.source import Line
from simtdbg.debugger.run import Run
from simtdbg.debugger.target.threads import EvaluationContext
from simtdbg.debugger.values.raw import EvaluationError
from simtdbg.debugger.values.value import Value
from simtdbg.debugger.values.variables import Variable, parameters, read_variable, variables_in
from simtdbg.engine import Frame
from simtdbg.ir.code import Function


@dataclass(frozen=True)
class StackFrame:
    """A call of one of the user's functions. It is valid until the program moves."""

    number: int  # 0 is the innermost
    context: EvaluationContext

    @property
    def function(self) -> Function:
        return self.context.frame.function

    @property
    def line(self) -> Line:
        return self.context.line


def locals_of(frame: Frame) -> list[Variable]:
    """Returns the variables in scope other than the parameters, in the order of their declarations."""
    given = parameters(frame.function)
    return sorted(
        (each for each in variables_in(frame) if each not in given), key=lambda each: each.span.start
    )


def read_variables(
    run: Run, context: EvaluationContext, variables: Iterable[Variable]
) -> dict[str, Value | None]:
    """Returns their values by name, with None for one that has no memory as the code never uses it."""
    values: dict[str, Value | None] = {}
    for each in variables:
        try:
            raw = read_variable(run.machine, context.view, context.frame, context.lane, each)
            values[each.name] = run.value(each.name, raw, context, each.name)
        except EvaluationError:
            values[each.name] = None
    return values
