"""Copies between MPI's buffers under all the checks, as a CUDA-aware MPI does: it waits for no stream."""

from collections.abc import Iterator

from simtdbg.engine import Accessor, WorkId
from simtdbg.ir.values import Space
from simtdbg.runtime.calls import Context
from simtdbg.runtime.cuda import queues
from simtdbg.runtime.libraries.calls import require
from simtdbg.runtime.libraries.mpi.calls import Error, MpiCall
from simtdbg.runtime.libraries.mpi.datatypes import runs_of
from simtdbg.runtime.state import MessageBuffer, Step, Task


def size_of(buffer: MessageBuffer) -> int:
    return buffer.length * buffer.type.size


def require_room(source: MessageBuffer, target: MessageBuffer) -> None:
    reason = f"{size_of(source):,} bytes are sent, and there is room for {size_of(target):,}"
    require(size_of(source) <= size_of(target), Error.MPI_ERR_TRUNCATE, reason)


def transfer(mpi: MpiCall, source: MessageBuffer, target: MessageBuffer | None) -> None:
    """Copies now. Without a target, it only reads."""
    call, ends = mpi.call, [source, target] if target else [source]
    regions = (call.machine.memory.find(next(runs_of(each), (0, 0))[0]) for each in ends)
    if not any(each and each.space in (Space.GLOBAL, Space.CONSTANT) for each in regions):
        _copy(call.memory, mpi.function, source, target)
        return
    # An operation in no stream follows only what the host has waited for, and so is carried out at once.
    task = Task(Step(_copy_on_device, (mpi.function, source, target)), call.site)
    call.machine.work.order_host_after(queues.submit(call, None, task, mpi.function, ()))
    queues.run_ready(call)


def _copy_on_device(
    context: Context,
    work: WorkId,
    site: int,
    function: str,
    source: MessageBuffer,
    target: MessageBuffer | None,
) -> None:
    _copy(context.machine.memory.accessor(work.address, site), function, source, target)


def _copy(memory: Accessor, function: str, source: MessageBuffer, target: MessageBuffer | None) -> None:
    memory.label = function
    if target:
        for piece in _pieces(source, target):
            memory.copy(*piece)
    else:
        for pointer, size in runs_of(source):
            memory.read(pointer, size, used=False)


def _pieces(source: MessageBuffer, target: MessageBuffer) -> Iterator[tuple[int, int, int]]:
    """Yields where to, where from and how much, for each stretch that is unbroken at both ends."""
    targets, to, room = runs_of(target), 0, 0
    for pointer, left in runs_of(source):
        while left:
            to, room = (to, room) if room else next(targets)
            size = min(left, room)
            yield to, pointer, size
            to, room, pointer, left = to + size, room - size, pointer + size, left - size
