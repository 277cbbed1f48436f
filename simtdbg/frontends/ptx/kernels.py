"""Gives a kernel the start and the end that `hidden_state.py` needs, if its instructions use that state."""

from collections.abc import Iterator

from simtdbg.base.errors import UnsupportedError
from simtdbg.frontends.ptx.accumulators import tags
from simtdbg.frontends.ptx.accumulators.flow import check_accumulators
from simtdbg.frontends.ptx.builder import U32, U64, Builder, Library, Value, bytes_type
from simtdbg.frontends.ptx.instructions import hidden_state, pending_reads
from simtdbg.frontends.ptx.instructions.copies import read_range
from simtdbg.frontends.ptx.instructions.warpgroups import read_matrix
from simtdbg.ir.code import PTX_LIBRARY, Block, Function, Return, reachable
from simtdbg.ir.intrinsics import Builtin, Special
from simtdbg.ir.pointers import SHARED_SLOTS
from simtdbg.ir.values import Local, Space, Static

_SMALLEST_MATRIX = 256  # bytes
_READERS = {read_matrix: hidden_state.MATRIX_READS, read_range: hidden_state.BULK_READS}


def _set_up(b: Builder, record: Value, *arrays: Value) -> None:
    """`arrays` has a pointer and then a size for each."""
    b.intrinsic(Builtin.FILL, record, 0, hidden_state.HEADER_BYTES)
    for number, value in enumerate(arrays):
        b.store(U64, record, hidden_state.MATRIX_ARRAYS + 8 * number, value)
    with b.when(b.thread().eq(0)):
        state = hidden_state.block_state(b)
        b.intrinsic(Builtin.FILL, state, 0, hidden_state.SHARED_BYTES)
        b.store(U64, state, hidden_state.THREAD_RECORD, record)
    b.intrinsic(Builtin.BARRIER)


def _matrix_arrays(b: Builder, reached: list[Function | Static]) -> Iterator[Value]:
    """Yields a pointer and a size for each shared array that descriptors can mean."""
    shared = [each for each in reached if isinstance(each, Static) and each.space is Space.SHARED]
    arrays = [each for each in shared if each.dynamic][:1]
    arrays += [each for each in shared if not each.dynamic and each.data_type.size >= _SMALLEST_MATRIX]
    arrays = [each for each in arrays if each.span.file.name != PTX_LIBRARY]
    if len(arrays) > SHARED_SLOTS:
        what = f"wgmma in a kernel with more than {SHARED_SLOTS} large shared arrays: put them in one struct"
        raise UnsupportedError(what, b.span)
    for each in arrays:
        yield b.value(each)
        yield (
            b.special(Special.DYNAMIC_SHARED_BYTES).to(U64)
            if each.dynamic
            else b.constant(U64, each.data_type.size)
        )


def complete_kernels(library: Library, kernels: list[Function]) -> None:
    """Call this once all that the kernels reach is lowered. Calling it again does nothing."""
    kernels = [each for each in kernels if not each.prepared and each not in library.completed]
    check_accumulators(library, kernels)
    state = library.statics.get(hidden_state.SHARED_NAME)
    for kernel in kernels:
        reached = reachable(kernel)
        library.completed.update(reached)
        if state in reached:
            _add_state(library, kernel, reached)


def complete_linked_kernel(kernel: Function, reached: list[Function | Static], state: Static) -> None:
    """Completes a kernel that uses another file's code. `reached` is what it led to before the passes."""
    if f"ptx_{read_matrix.__name__}" in _library_names(reached):
        raise UnsupportedError("wgmma in a kernel that uses device code or data of another file", kernel.span)
    library = Library()
    library.statics[hidden_state.SHARED_NAME] = state
    _add_state(library, kernel, reached)


def _library_names(reached: list[Function | Static]) -> set[str]:
    return {each.name for each in reached if each.span.file.name == PTX_LIBRARY}


def _add_state(library: Library, kernel: Function, reached: list[Function | Static]) -> None:
    names = _library_names(reached)
    readers = [each for each in _READERS if f"ptx_{each.__name__}" in names]
    has_tags = any(f"ptx_{each.__name__}" in names for each in (tags.load_tag, tags.store_tag))
    size = hidden_state.TAGS if readers else hidden_state.HEADER_BYTES
    size = hidden_state.RECORD_BYTES if has_tags else size
    kernel.locals.append(record := Local("", bytes_type(size), 16, library.span))

    b = Builder(library, kernel, [Block()], kernel.span)
    b.outline(_set_up, b.value(record), *(_matrix_arrays(b, reached) if read_matrix in readers else ()))
    if has_tags:
        b.intrinsic(Builtin.FILL, b.value(record) + hidden_state.TAGS, 0, size - hidden_state.TAGS)
    b.jump(kernel.blocks[0])
    kernel.blocks.insert(0, b.blocks[0])

    last = kernel.blocks[-1].terminator
    if isinstance(last, Return):  # reads that were never waited for last to the end
        b = Builder(library, kernel, [Block()], last.span)
        for read in readers:
            b.outline(pending_reads.commit, queue=_READERS[read])
            b.outline(pending_reads.wait, b.constant(U32, 0), queue=_READERS[read], read=read)
        kernel.blocks[-1].instructions[-1:-1] = b.blocks[0].instructions
