"""Runs the host's floating-point operations in the rounding mode that `fesetround` has chosen.

The real processor is in that mode only for one operation at a time, since the engine assumes the usual one.
"""

import platform
from functools import partial

from simtdbg.engine.core.execute.arithmetic import apply, check_operands
from simtdbg.engine.core.state.records import Code, HostThread, Warp, Worker
from simtdbg.engine.core.state.registers import define, read_either, row_of, write_lane
from simtdbg.engine.core.state.target import Target
from simtdbg.ir.intrinsics import Rounding
from simtdbg.ir.operations import OPERATIONS, Operation, Pipe
from simtdbg.pynative.subset import call_libc, inline

_ON_ARM = platform.machine() == "aarch64"


@inline
def _in_libc(mode: int) -> int:
    """Returns the real C library's number for a mode."""
    return (mode & 1) << 23 | (mode & 2) << 21 if _ON_ARM else mode << 10


def _rounds(operation: Operation) -> bool:
    is_inexact = operation.name in ("add", "sub", "mul", "fma", "rint") or operation.pipe is Pipe.SPECIAL
    return operation.result.is_float and (is_inexact or operation.converts_to is not None)


ROUNDING = tuple(filter(_rounds, OPERATIONS.values()))
APPLY_ROUNDING = tuple(partial(apply, operation=operation) for operation in ROUNDING)


@inline
def mode_of(m: Worker, warp: Warp) -> int:
    return Rounding.TO_NEAREST if m.evaluating else HostThread.at(m, warp.block).rounding


def compute_rounding(m: Worker, warp: Warp, code: Code, frame: int, mask: int, target: Target) -> int:
    """Runs one of the `ROUNDING` operations, in a program that may change the mode."""
    if target.on_host:
        check_operands(m, warp, code, frame, mask, target)
        a = row_of(frame, code.a)
        # The processor converts an unsigned 0 by a subtraction, which gives -0 when it rounds down.
        is_exact = code.count == 1 and not read_either(m, a, 0, code.scale == 8, 1)
        mode = Rounding.TO_NEAREST if is_exact else mode_of(m, warp)
        if mode:
            call_libc(m, "fesetround", _in_libc(mode))
        row = row_of(frame, code.d)
        APPLY_ROUNDING[code.index](m, row, a, row_of(frame, code.b), row_of(frame, code.c), target)
        if mode:
            call_libc(m, "fesetround", 0)
        define(m, row, mask)
    return code.address + Code.SIZE


def rounding_mode(m: Worker, warp: Warp, code: Code, frame: int, mask: int, target: Target) -> int:
    """Gives the thread's mode, or sets it if the instruction has an operand. Only the host has one."""
    if target.on_host and not code.count:
        write_lane(m, frame + code.d, 0, mode_of(m, warp), 4, 1)
        define(m, frame + code.d, mask)
    elif target.on_host and not m.evaluating:
        HostThread.at(m, warp.block).rounding = read_either(m, row_of(frame, code.a), 0, 0, 1)
    return code.address + Code.SIZE
