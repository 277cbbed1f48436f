"""The handlers of MPI's collectives. With one rank, each is a copy at most."""

from simtdbg.runtime.c_types import Int, Pointer
from simtdbg.runtime.libraries.calls import require
from simtdbg.runtime.libraries.mpi import messages
from simtdbg.runtime.libraries.mpi.calls import COMMENTS, CONSTANTS, NAMES, Error, MpiCall, mpi_call
from simtdbg.runtime.libraries.mpi.datatypes import buffer_of
from simtdbg.runtime.libraries.mpi.transfers import require_room, size_of
from simtdbg.runtime.state import Collective

IN_PLACE = (1 << 64) - 1


def _run(mpi: MpiCall, work: Collective, request: int) -> None:
    """Does the work now, or with a request when the program waits for that."""
    handle = messages.start(mpi, work)
    if request:
        messages.hand_out(mpi, request, handle)
    else:
        messages.complete(mpi, handle)


@mpi_call("barrier")
def barrier(mpi: MpiCall, communicator: Int, request: Pointer) -> None:
    mpi.communicator(communicator)
    _run(mpi, Collective(), request)


@mpi_call("broadcast")
def broadcast(
    mpi: MpiCall, data: Pointer, count: Int, type: Int, root: Int, communicator: Int, request: Pointer
) -> None:
    mpi.communicator(communicator)
    mpi.require_only_rank(root, Error.MPI_ERR_ROOT)
    _run(mpi, Collective(buffer_of(mpi, data, count, type)), request)


def _work_of(mpi: MpiCall, *ends: tuple[int, int, int, int]) -> Collective:
    """Each end is the arguments of `buffer_of`. The source comes first."""
    buffers = [buffer_of(mpi, *each) for each in ends if each[0] != IN_PLACE]
    require(buffers, Error.MPI_ERR_BUFFER, "both buffers are MPI_IN_PLACE")
    if len(buffers) == 2:
        source, target = buffers
        is_apart = source.pointer != target.pointer or source.type != target.type or not size_of(source)
        require(is_apart, Error.MPI_ERR_BUFFER, "the two buffers are the same; pass MPI_IN_PLACE for one")
        require_room(source, target)
    return Collective(*buffers)


@mpi_call("move")
def move(
    mpi: MpiCall, source: Pointer, sent: Int, sent_at: Int, sent_type: Int, target: Pointer, room: Int,
    at: Int, type: Int, root: Int, communicator: Int, request: Pointer,
) -> None:  # fmt: skip
    mpi.communicator(communicator)
    mpi.require_only_rank(root, Error.MPI_ERR_ROOT)
    _run(mpi, _work_of(mpi, (source, sent, sent_type, sent_at), (target, room, type, at)), request)


@mpi_call("reduce")
def reduce(
    mpi: MpiCall, source: Pointer, target: Pointer, count: Int, type: Int, operation: Int, root: Int,
    communicator: Int, request: Pointer,
) -> None:  # fmt: skip
    mpi.communicator(communicator)
    mpi.require_only_rank(root, Error.MPI_ERR_ROOT)
    work = _work_of(mpi, (source, count, type, 0), (target, count, type, 0))
    if operation not in mpi.state.mpi_operations:
        is_predefined = CONSTANTS["MAX"] <= operation <= CONSTANTS["MAXLOC"]
        require(
            is_predefined, Error.MPI_ERR_OP, "the operation is MPI_OP_NULL, was never created, or is freed"
        )
        kind = work.source.type.kind if work.source else ""
        reason = f"{NAMES[operation]} does not take {NAMES[type] if kind else 'a derived datatype'}"
        require(kind in COMMENTS[operation].split(), Error.MPI_ERR_OP, reason)
    _run(mpi, work, request)


@mpi_call("create_operation")
def create_operation(mpi: MpiCall, result: Pointer) -> None:
    mpi.answer(result, handle := mpi.state.new_handle())
    mpi.state.mpi_operations.add(handle)


@mpi_call("free_operation")
def free_operation(mpi: MpiCall, place: Pointer) -> None:
    (handle,) = mpi.ints(place, 1)
    require(
        handle in mpi.state.mpi_operations,
        Error.MPI_ERR_OP,
        "the operation is not from MPI_Op_create, or is freed",
    )
    mpi.state.mpi_operations.remove(handle)
    mpi.answer(place, CONSTANTS["OP_NULL"])
