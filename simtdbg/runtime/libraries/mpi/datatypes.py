"""MPI's datatypes, each flattened to the stretches of bytes that it covers."""

from collections.abc import Iterable, Iterator
from functools import cache

from simtdbg.base.errors import UnsupportedError
from simtdbg.runtime.c_types import Int, Long, Pointer
from simtdbg.runtime.libraries.calls import require
from simtdbg.runtime.libraries.mpi.calls import COMMENTS, CONSTANTS, Error, MpiCall, mpi_call
from simtdbg.runtime.state import Datatype, MessageBuffer

MOST_RUNS = 1 << 21
_PREDEFINED = CONSTANTS["INT"] >> 16  # the upper half of such a handle


def runs_of(buffer: MessageBuffer) -> Iterator[tuple[int, int]]:
    """Yields the address and the size of each stretch of a buffer."""
    pointer, count, type = buffer
    if len(type.runs) == 1 and type.size == type.extent:
        yield from [(pointer + type.runs[0][0], count * type.size)] if count else ()
        return
    for index in range(count if type.runs else 0):
        yield from ((pointer + index * type.extent + offset, size) for offset, size in type.runs)


def of_bytes(size: int) -> Datatype:
    return Datatype(((0, size),), size, 0, size, size)


def _combined(blocks: Iterable[MessageBuffer], pads: bool = False) -> Datatype:
    """Returns the type made of these blocks, whose pointers are offsets. A struct is padded as in C."""
    runs, bounds, alignment = list[tuple[int, int]](), list[int](), 1
    for block in (each for each in blocks if each.length):
        type, last = block.type, block.pointer + (block.length - 1) * block.type.extent
        ends = [start + type.lower + past for start in (block.pointer, last) for past in (0, type.extent)]
        bounds, alignment = [min(*bounds, *ends), max(*bounds, *ends)], max(alignment, type.alignment)
        for offset, size in runs_of(block):
            if runs and sum(runs[-1]) == offset:
                offset, size = runs[-1][0], runs.pop()[1] + size
            runs.append((offset, size))
            if len(runs) > MOST_RUNS:
                raise UnsupportedError(f"an MPI datatype of more than {MOST_RUNS:,} separate pieces")
    lower, upper = bounds or (0, 0)
    extent = upper - lower + (lower - upper) % alignment * pads
    return Datatype(tuple(runs), sum(size for _, size in runs), lower, extent, alignment)


@cache
def _predefined(handle: int) -> Datatype:
    kind, *words = COMMENTS[handle].split()
    sizes = [*map(int, words)]
    members = (MessageBuffer(index * max(sizes), 1, of_bytes(size)) for index, size in enumerate(sizes))
    return _combined(members, pads=True)._replace(kind=kind, is_committed=True)


def find(mpi: MpiCall, handle: int) -> Datatype:
    if handle >> 16 == _PREDEFINED and handle in COMMENTS:
        return _predefined(handle)
    reason = "the datatype is MPI_DATATYPE_NULL, was never created, or is freed"
    require(handle in mpi.state.datatypes, Error.MPI_ERR_TYPE, reason)
    return mpi.state.datatypes[handle]


def _block(offset: int, count: int, type: Datatype) -> MessageBuffer:
    require(count >= 0, Error.MPI_ERR_COUNT, f"the count is {count}")
    return MessageBuffer(offset, count, type)


def buffer_of(mpi: MpiCall, pointer: int, count: int, handle: int, start: int = 0) -> MessageBuffer:
    """`start` counts elements."""
    type = find(mpi, handle)
    require(type.is_committed, Error.MPI_ERR_TYPE, "the datatype has not been given to MPI_Type_commit")
    return _block(pointer + start * type.extent, count, type)


def _create(mpi: MpiCall, result: int, type: Datatype) -> None:
    mpi.answer(result, handle := mpi.state.new_handle())
    mpi.state.datatypes[handle] = type._replace(kind="", is_committed=False)


@mpi_call("measure")
def measure(mpi: MpiCall, handle: Int, size: Pointer, lower: Pointer, extent: Pointer) -> None:
    type = find(mpi, handle)
    if lower:
        mpi.call.store(lower, "q", type.lower)
        mpi.call.store(extent, "q", type.extent)
    else:
        mpi.answer(size, type.size if type.size < 1 << 31 else CONSTANTS["UNDEFINED"])


@mpi_call("commit")
def commit(mpi: MpiCall, place: Pointer) -> None:
    (handle,) = mpi.ints(place, 1)
    if not (type := find(mpi, handle)).is_committed:
        mpi.state.datatypes[handle] = type._replace(is_committed=True)


@mpi_call("free_type")
def free_type(mpi: MpiCall, place: Pointer) -> None:
    (handle,) = mpi.ints(place, 1)
    require(not find(mpi, handle).kind, Error.MPI_ERR_TYPE, "a predefined datatype cannot be freed")
    del mpi.state.datatypes[handle]
    mpi.answer(place, CONSTANTS["DATATYPE_NULL"])


@mpi_call("vector")
def create_vector(
    mpi: MpiCall, handle: Int, result: Pointer, count: Int, length: Int, stride: Long, in_bytes: Int
) -> None:
    type = find(mpi, handle)
    require(count >= 0, Error.MPI_ERR_COUNT, f"the count is {count}")
    step = stride * (1 if in_bytes else type.extent)
    _create(mpi, result, _combined(_block(index * step, length, type) for index in range(count)))


@mpi_call("indexed")
def create_indexed(
    mpi: MpiCall, handle: Int, result: Pointer, count: Int, lengths: Pointer, starts: Pointer, in_bytes: Int
) -> None:
    type = find(mpi, handle)
    offsets = (
        mpi.ints(starts, count, "q") if in_bytes else [each * type.extent for each in mpi.ints(starts, count)]
    )
    _create(mpi, result, _combined(map(_block, offsets, mpi.ints(lengths, count), [type] * count)))


@mpi_call("struct")
def create_struct(
    mpi: MpiCall, handles: Pointer, result: Pointer, count: Int, lengths: Pointer, starts: Pointer
) -> None:
    types = [find(mpi, each) for each in mpi.ints(handles, count)]
    blocks = map(_block, mpi.ints(starts, count, "q"), mpi.ints(lengths, count), types)
    _create(mpi, result, _combined(blocks, pads=True))


@mpi_call("subarray")
def create_subarray(
    mpi: MpiCall, handle: Int, result: Pointer, count: Int, sizes: Pointer, lengths: Pointer, starts: Pointer,
    order: Int,
) -> None:  # fmt: skip
    type, is_c = find(mpi, handle), order == CONSTANTS["ORDER_C"]
    require(is_c or order == CONSTANTS["ORDER_FORTRAN"], Error.MPI_ERR_ARG, f"{order} is no order")
    axes = list(zip(*(mpi.ints(each, count) for each in (sizes, lengths, starts)), strict=True))
    for size, length, start in reversed(axes) if is_c else axes:
        reason = f"{length} elements from {start} on do not lie within {size}"
        require(0 <= start <= start + length <= size, Error.MPI_ERR_ARG, reason)
        type = _combined([_block(start * type.extent, length, type)])._replace(
            lower=0, extent=size * type.extent
        )
    _create(mpi, result, type)


@mpi_call("resized")
def create_resized(mpi: MpiCall, handle: Int, result: Pointer, lower: Long, extent: Long) -> None:
    _create(mpi, result, find(mpi, handle)._replace(lower=lower, extent=extent, alignment=1))
