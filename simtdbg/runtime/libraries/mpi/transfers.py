"""Copies between MPI's buffers under all the checks, as a CUDA-aware MPI does: it waits for no stream."""

import zlib
from collections.abc import Iterator

from simtdbg.engine import Accessor, FaultKind, WorkId
from simtdbg.ir.values import Space
from simtdbg.runtime.calls import Context
from simtdbg.runtime.cuda import queues
from simtdbg.runtime.libraries.calls import require
from simtdbg.runtime.libraries.mpi.calls import Error, MpiCall
from simtdbg.runtime.libraries.mpi.datatypes import runs_of
from simtdbg.runtime.state import BuffersInUse, MessageBuffer, Step, Task

_ON_DEVICE = (Space.GLOBAL, Space.CONSTANT)


def size_of(buffer: MessageBuffer) -> int:
    return buffer.length * buffer.type.size


def require_room(source: MessageBuffer, target: MessageBuffer) -> None:
    reason = f"{size_of(source):,} bytes are sent, and there is room for {size_of(target):,}"
    require(size_of(source) <= size_of(target), Error.MPI_ERR_TRUNCATE, reason)


def _lies_in(mpi: MpiCall, buffer: MessageBuffer | None, *spaces: Space) -> bool:
    region = buffer and mpi.call.machine.memory.find(next(runs_of(buffer), (0, 0))[0])
    return bool(region and region.space in spaces)


def _submit(mpi: MpiCall, source: MessageBuffer, target: MessageBuffer | None, is_awaited: bool) -> WorkId:
    """An operation in no stream follows only what the host has waited for, and so is carried out at once."""
    task = Task(Step(_copy_on_device, (mpi.function, source, target)), mpi.call.site)
    work = queues.submit(mpi.call, None, task, mpi.function, ())
    if is_awaited:
        mpi.call.machine.work.order_host_after(work)
    queues.run_ready(mpi.call)
    return work


def transfer(mpi: MpiCall, source: MessageBuffer, target: MessageBuffer | None) -> None:
    """Copies now. Without a target, it only reads."""
    if any(_lies_in(mpi, each, *_ON_DEVICE) for each in (source, target)):
        _submit(mpi, source, target, is_awaited=True)
    else:
        _copy(mpi.call.memory, mpi.function, source, target)


def _checksum(mpi: MpiCall, buffer: MessageBuffer) -> int:
    total, mpi.call.memory.label = 0, mpi.function
    for pointer, size in runs_of(buffer):
        total = zlib.crc32(mpi.call.memory.read(pointer, size, used=False), total)
    return total


def _on_either_side(mpi: MpiCall) -> Accessor:
    """Returns an accessor that reaches the device's memory too."""
    memory = mpi.call.machine.memory.accessor(0, mpi.call.site)
    memory.label = mpi.function
    return memory


def hold(mpi: MpiCall, request: int, source: MessageBuffer | None, target: MessageBuffer | None) -> None:
    """Lets the checkers see that MPI may use these buffers at any moment until the request is complete."""
    if not mpi.call.machine.checks:
        return
    work = [
        _submit(mpi, buffer, written, is_awaited=False)
        for buffer, written in ((source, None), (target, target))
        if buffer and _lies_in(mpi, buffer, *_ON_DEVICE, Space.PINNED, Space.MANAGED)
    ]
    pageable = source if _lies_in(mpi, source, Space.HOST, Space.STACK) else None
    checksum, memory = _checksum(mpi, pageable) if pageable else 0, _on_either_side(mpi)
    received = [(*run, memory.mark_unwritten(*run)) for run in (runs_of(target) if target else ()) if run[1]]
    mpi.state.mpi_buffers[request] = BuffersInUse(tuple(work), pageable, checksum, tuple(received))


def release(mpi: MpiCall, request: int) -> None:
    work, source, checksum, received = mpi.state.mpi_buffers.pop(request, ((), None, 0, ()))
    for run in received:
        _on_either_side(mpi).restore_written(*run)
    for each in work:
        mpi.call.machine.work.order_host_after(each)
    if source and _checksum(mpi, source) != checksum:
        message = f"the buffer of a non-blocking send was changed before {mpi.function} completed it"
        mpi.call.machine.report(FaultKind.RACE, message, mpi.call.site, source.pointer, call=mpi.call.request)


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
