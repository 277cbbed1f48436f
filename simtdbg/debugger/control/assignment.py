"""Evaluates expressions that may assign. An assignment to the program's state becomes part of history."""

import re
from dataclasses import replace

from simtdbg.base.errors import SimtdbgError, UsageError
from simtdbg.debugger.breakpoints.storage import InRegisters, storage_of
from simtdbg.debugger.control import forward
from simtdbg.debugger.run import Run
from simtdbg.debugger.values.expressions import MACHINE_VARIABLES, assigned_in, assigns
from simtdbg.debugger.values.raw import RawValue


def evaluate_or_assign(run: Run, text: str) -> RawValue:
    """Evaluates an expression. If it assigns, that is carried out now and in every replay."""
    if own := re.fullmatch(r"\$([A-Za-z_]\w*)\s*=(?!=)(.*)", text):
        if own[1] in MACHINE_VARIABLES:
            raise UsageError(f"${own[1]} cannot be set.")
        run.session.variables[own[1]] = value = replace(evaluate_or_assign(run, own[2]), pointer=None)
        return value
    if not assigns(text):
        return run.evaluator.value(text, run.scope())
    run.require_running()
    assign = run.evaluator.assignment(text, run.scope(), run.focus)
    _require_storage(run, assigned_in(text))
    results: list[RawValue] = []
    forward.commit_speculation(run)
    run.timeline.apply_edit(lambda: results.append(assign()) if not results else assign())
    return results[0]


def _require_storage(run: Run, lvalue: str) -> None:
    try:
        target = storage_of(run.machine, run.evaluator, lvalue, run.scope())
    except SimtdbgError:
        return  # the assignment itself will say what is wrong
    if isinstance(target, InRegisters) and not target.registers:
        raise UsageError(f"The program never uses {lvalue}, so it has no register to hold a value.")
