"""Reports integer division by zero. It ends the run on the host, as a processor's trap would."""

from simtdbg.engine.core.reporting import end_run, report
from simtdbg.engine.core.state.fault_kinds import FaultKind
from simtdbg.engine.core.state.records import Code, Warp, Worker
from simtdbg.engine.core.state.target import Target
from simtdbg.pynative.subset import inline, peek


@inline
def on_zero_divisor(m: Worker, warp: Warp, code: Code, divisor: int, zeros: int, target: Target) -> None:
    if target.on_host:
        end_run(m, warp)
        report(m, warp, code, FaultKind.DIVISION_BY_ZERO, zeros, 0, target)
    elif zeros & ~peek(m, divisor) and (
        m.config.checks or m.evaluating
    ):  # an unset divisor is reported as that
        report(m, warp, code, FaultKind.DIVISION_BY_ZERO, zeros & ~peek(m, divisor), 0, target)
