"""Reports integer division by zero. It ends the run on the host, as a processor's trap would."""

from simtdbg.engine.core.reporting import end_run, report
from simtdbg.engine.core.state.fault_kinds import FaultKind
from simtdbg.engine.core.state.records import Code, Core, Warp
from simtdbg.pynative.subset import Const, inline, peek


@inline
def on_zero_divisor(m: Core, warp: Warp, code: Code, divisor: int, zeros: int, width: Const) -> None:
    if width == 1:
        end_run(m, warp)
        report(m, warp, code, FaultKind.DIVISION_BY_ZERO, zeros, 0, width)
    elif zeros & ~peek(m, divisor) and (m.checks or m.evaluating):  # an unset divisor is reported as that
        report(m, warp, code, FaultKind.DIVISION_BY_ZERO, zeros & ~peek(m, divisor), 0, width)
