"""The handlers that start and end MPI, and those of communicators and their Cartesian grids."""

import math

from simtdbg.base.errors import UnsupportedError
from simtdbg.runtime.c_types import Int, Pointer
from simtdbg.runtime.libraries.calls import require
from simtdbg.runtime.libraries.mpi.calls import (
    COMMENTS,
    CONSTANTS,
    PROC_NULL,
    UNDEFINED,
    WORLD,
    Error,
    MpiCall,
    mpi_call,
)
from simtdbg.runtime.state import Communicator

_SIZE_VARIABLES = ("OMPI_COMM_WORLD_SIZE", "PMI_SIZE")  # which Open MPI's and MPICH's mpirun set


@mpi_call("init", at_any_time=True)
def initialize(mpi: MpiCall, required: Int, provided: Pointer) -> None:
    require(not mpi.state.mpi_phase, Error.MPI_ERR_OTHER, "MPI has been started already")
    if any(mpi.call.system.process.environment.get(each, "1") != "1" for each in _SIZE_VARIABLES):
        raise UnsupportedError("several ranks under mpirun: simtdbg runs one rank of MPI")
    mpi.call.system.note(
        "MPI has one rank here, as without mpirun, so what only several ranks do is not checked"
    )
    mpi.state.mpi_phase = 1
    mpi.state.communicators.update(dict.fromkeys((WORLD, CONSTANTS["COMM_SELF"]), Communicator()))
    if provided:  # with one thread at a time in MPI, a call that cannot complete now never will
        mpi.answer(provided, min(required, CONSTANTS["THREAD_SERIALIZED"]))


@mpi_call("finalize")
def finalize(mpi: MpiCall) -> None:
    mpi.state.mpi_phase = 2
    mpi.state.communicators.clear()


@mpi_call("has_reached", at_any_time=True)
def has_reached(mpi: MpiCall, phase: Int, flag: Pointer) -> None:
    mpi.answer(flag, mpi.state.mpi_phase >= phase)


@mpi_call("describe_error", at_any_time=True)
def describe_error(mpi: MpiCall, code: Int, target: Pointer, length: Pointer) -> None:
    text = COMMENTS.get(code, "unknown error").encode()
    mpi.call.memory.write(target, text + b"\0")
    mpi.answer(length, len(text))


@mpi_call("answer")
def answer(mpi: MpiCall, handle: Int, result: Pointer, value: Int) -> None:
    mpi.communicator(handle)
    mpi.answer(result, value)


def _create(mpi: MpiCall, result: int, made: Communicator) -> None:
    mpi.answer(result, handle := mpi.state.new_handle())
    mpi.state.communicators[handle] = made


@mpi_call("split")
def split(mpi: MpiCall, handle: Int, color: Int, keeps_grid: Int, result: Pointer) -> None:
    old = mpi.communicator(handle)
    if color == UNDEFINED:
        mpi.answer(result, CONSTANTS["COMM_NULL"])
    else:
        _create(mpi, result, old if keeps_grid else old._replace(periods=None))


@mpi_call("free_communicator")
def free_communicator(mpi: MpiCall, place: Pointer) -> None:
    (handle,) = mpi.ints(place, 1)
    mpi.communicator(handle)
    require(handle < WORLD, Error.MPI_ERR_COMM, "a predefined communicator cannot be freed")
    del mpi.state.communicators[handle]
    mpi.answer(place, CONSTANTS["COMM_NULL"])


@mpi_call("set_error_handler")
def set_error_handler(mpi: MpiCall, handle: Int, handler: Int) -> None:
    old, returns = mpi.communicator(handle), handler == CONSTANTS["ERRORS_RETURN"]
    require(
        returns or handler == CONSTANTS["ERRORS_ARE_FATAL"], Error.MPI_ERR_ARG, "there is no such handler"
    )
    mpi.state.communicators[handle] = old._replace(returns_errors=returns)


def _require_one_cell(mpi: MpiCall, cells: int) -> None:
    require(cells > 0, Error.MPI_ERR_DIMS, "a size is not positive")
    if cells > 1:
        raise UnsupportedError(f"{mpi.function} for {cells:,} ranks: simtdbg runs one rank of MPI")


@mpi_call("choose_grid")
def choose_grid(mpi: MpiCall, ranks: Int, count: Int, sizes: Pointer) -> None:
    _require_one_cell(mpi, ranks * math.prod(each or 1 for each in mpi.ints(sizes, count)))
    mpi.call.store(sizes, f"{count}i", *[1] * count)


@mpi_call("create_grid")
def create_grid(
    mpi: MpiCall, handle: Int, count: Int, sizes: Pointer, periods: Pointer, result: Pointer
) -> None:
    old = mpi.communicator(handle)
    _require_one_cell(mpi, math.prod(max(each, 0) for each in mpi.ints(sizes, count)))
    _create(mpi, result, old._replace(periods=tuple(map(bool, mpi.ints(periods, count)))))


def _periods_of(mpi: MpiCall, handle: int) -> tuple[bool, ...]:
    periods = mpi.communicator(handle).periods
    require(periods is not None, Error.MPI_ERR_TOPOLOGY, "the communicator is not from MPI_Cart_create")
    return periods or ()


@mpi_call("coordinates")
def get_coordinates(mpi: MpiCall, handle: Int, rank: Int, room: Int, place: Pointer) -> None:
    count = len(_periods_of(mpi, handle))
    mpi.require_only_rank(rank)
    require(room >= count, Error.MPI_ERR_ARG, f"maxdims is {room}, and the grid has {count} axes")
    mpi.call.memory.fill(place, 0, 4 * count)


@mpi_call("rank_at")
def get_rank(mpi: MpiCall, handle: Int, place: Pointer, rank: Pointer) -> None:
    periods = _periods_of(mpi, handle)
    is_inside = all(wraps or not at for wraps, at in zip(periods, mpi.ints(place, len(periods)), strict=True))
    require(is_inside, Error.MPI_ERR_ARG, "a coordinate lies outside an axis that is not periodic")
    mpi.answer(rank, 0)


@mpi_call("shift")
def shift(mpi: MpiCall, handle: Int, axis: Int, step: Int, source: Pointer, target: Pointer) -> None:
    periods = _periods_of(mpi, handle)
    require(0 <= axis < len(periods), Error.MPI_ERR_ARG, f"the grid has no axis {axis}")
    for pointer in source, target:
        mpi.answer(pointer, 0 if periods[axis] or not step else PROC_NULL)
