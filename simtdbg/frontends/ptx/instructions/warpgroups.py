"""`wgmma`: four warps multiply matrices that lie in shared memory, or A in their registers.

Each warp computes its 16 rows at once. Its reads of shared memory stay pending until `wgmma.wait_group`.
"""

from typing import NamedTuple

from simtdbg.base.errors import CompileError
from simtdbg.frontends.ptx import syntax
from simtdbg.frontends.ptx.builder import U16, U32, U64, WARP, Builder, Value
from simtdbg.frontends.ptx.instructions import fragments, hidden_state, pending_reads
from simtdbg.frontends.ptx.instructions.barriers import meet
from simtdbg.frontends.ptx.instructions.fragments import per_register, register_type
from simtdbg.frontends.ptx.instructions.hidden_state import (
    FENCES,
    MATRIX_READS,
    SINCE_FENCE,
    WAITED,
    thread_record,
)
from simtdbg.frontends.ptx.instructions.matrices import take_shape
from simtdbg.frontends.ptx.instructions.pending_reads import CHUNK
from simtdbg.frontends.ptx.instructions.tensor_maps import swizzled
from simtdbg.frontends.ptx.steps import Instructions, Step
from simtdbg.frontends.ptx.types import B32, B64, PRED, Type
from simtdbg.ir.intrinsics import Builtin
from simtdbg.ir.pointers import SHARED_SLOTS

_FACTORS = "f16 bf16 tf32 e4m3 e5m2 s8 u8"
_THREADS = 4 * WARP
_LINE_BITS = 256  # along K
_ADDRESS_BITS = 18  # a descriptor drops the rest, which name the array
_ARRAY_SHIFT = 14  # two spare bits of a descriptor, in which `_with_array` puts its array's number


def _array_entry(b: Builder, number: Value) -> Value:
    return thread_record(b) + (number * hidden_state.ARRAY_BYTES + hidden_state.MATRIX_ARRAYS).to(U64)


def _with_array(b: Builder, descriptor: Value) -> list[Value]:
    """Finds the array that a matrix starts in."""
    start = descriptor.to(U32).field(0, 14) * CHUNK
    found, count = b.variable(start.like(0)), b.variable(start.like(0))
    with b.counting(start.like(SHARED_SLOTS)) as number:
        array, size = b.load(U64, _array_entry(b, number), count=2)
        with b.when(
            (start - array.apply("to_shared_address").to(U32)).field(0, _ADDRESS_BITS) < size.to(U32)
        ):
            found.set(number)
            count.set(count + 1)
    b.refuse_if(count > 1, "a wgmma descriptor that fits several shared arrays: put them in one struct")
    return [descriptor & ~(3 << _ARRAY_SHIFT) | found.to(U64) << _ARRAY_SHIFT]


class _Matrix:
    """A matrix descriptor. A line is a row of A or a column of B."""

    def __init__(self, b: Builder, descriptor: Value) -> None:
        low, high = descriptor.to(U32), (descriptor >> 32).to(U32)
        self._array = b.read(U64, _array_entry(b, low.field(_ARRAY_SHIFT, 2)))
        self._array_address = self._array.apply("to_shared_address").to(U32)
        self._start, self._first_row = low.field(0, 14) * CHUNK, high.field(17, 3)
        self._leading, self._stride = low.field(16, 14) * CHUNK, high.field(0, 14) * CHUNK
        self._is_swizzled = high >> 30
        self._chunks = self._is_swizzled.choose(high.like(16) >> self._is_swizzled, 1)  # in a swizzle's row

    def _pointer(self, offset: Value) -> Value:
        address = swizzled(self._start + offset, self._chunks, self._first_row)
        return self._array + (address - self._array_address).field(0, _ADDRESS_BITS).to(U64)

    def along_k(self, line: Value, half: Value | int) -> Value:
        """Returns the pointer to half of a line, in a matrix whose neighbours in memory run along K."""
        step = self._is_swizzled.choose(CHUNK, self._leading)
        return self._pointer((line >> 3) * self._stride + (line & 7) * self._chunks * CHUNK + step * half)

    def across_k(self, block: Value, k: Value) -> Value:
        """Returns the pointer to one element of each of eight lines, in a transposed matrix."""
        between_rows = self._is_swizzled.choose(self._leading, self._stride)
        between_halves = self._is_swizzled.choose(self._stride, self._leading)
        across = (block & self._chunks - 1) * CHUNK + block // self._chunks * between_rows
        return self._pointer(across + (k & 7) * self._chunks * CHUNK + (k >> 3) * between_halves)

    def fragment(self, first: Value, transposed: bool) -> list[Value]:
        """Loads this lane's two registers of the eight lines from `first` on, as `mma` would hold them."""
        b, lane = first.builder, first.builder.lane()
        group, pair = lane >> 2, lane & 3
        if not transposed:
            return [
                b.read(U32, self.along_k(first + group, half) + (pair * 4).to(U64), deferred=True)
                for half in (0, 1)
            ]
        block, k, within = first >> 3, pair * 2, (group * 2).to(U64)
        halves = [
            b.read(U16, self.across_k(block, k + more) + within, deferred=True) for more in (0, 1, 8, 9)
        ]
        return [halves[0] | halves[1] << 16, halves[2] | halves[3] << 16]


def _extent(first: Value | int, lines: int, transposed: bool, like: Value) -> Value:
    return like.like(first) << 10 | lines << 1 | transposed


def read_matrix(b: Builder, descriptor: Value, extent: Value, *, starts: bool) -> list[Value]:
    """Reads some lines of a matrix, with the chunks shared out among the lanes."""
    matrix, first, transposed = _Matrix(b, descriptor), extent >> 10, extent & 1
    checksum = b.variable(extent.like(0))

    def chunk(at: Value) -> Value:
        across = matrix.across_k((first >> 3) + (at >> 4), at & 15)
        return transposed.choose(across, matrix.along_k(first + (at >> 1), at & 1))

    with b.counting(extent & 0x3FE, WARP, b.lane()) as at:
        pending_reads.mix(b, checksum, chunk(at), starts, deferred=True)
    return [checksum, chunk(b.lane())]


class _Form(NamedTuple):
    """What is constant in one `wgmma.mma_async`."""

    columns: int
    types: tuple[Type, ...]  # of the sums, A and B
    a_in_registers: bool
    transposed: tuple[bool, bool]
    negated: bool
    saturates: bool


def _block_of_columns(
    b: Builder,
    descriptor: Value,
    first: Value,
    *values: Value,
    types: tuple[Type, ...],
    transposed: bool,
    saturates: bool,
) -> list[Value]:
    """Takes this lane's elements of two rows of A and its sums in eight columns, and returns the new sums."""
    (summed, _, right), matrix = types, _Matrix(b, descriptor)
    columns = fragments.elements(right, matrix.fragment(first, transposed))
    length = len(columns)
    before = fragments.elements(summed, values[2 * length :])
    sums = fragments.add_products(before[:2], values[:length], columns)
    sums += fragments.add_products(before[2:], values[length : 2 * length], columns)
    return fragments.registers_of(summed, sums, saturates)


def fence(b: Builder) -> None:
    record = thread_record(b)
    b.store(U32, record, FENCES, b.read(U32, record, FENCES) + 1, b.constant(U32, 0))


def require_fence(b: Builder, is_missing: Value) -> None:
    with b.when(is_missing):
        b.runtime("missing_matrix_fence", b.read(U32, thread_record(b), FENCES).eq(0))
        fence(b)  # so that the instructions after this one are not blamed too


def multiply(b: Builder, right: Value, accumulates: Value, *values: Value, form: _Form) -> list[Value]:
    def start_reading(descriptor: Value, extent: Value) -> None:
        b.outline(pending_reads.begin, descriptor, extent, queue=MATRIX_READS, read=read_matrix)

    lane, (summed, type, _) = b.lane(), form.types
    require_fence(b, b.read(U32, thread_record(b), FENCES).eq(0))
    b.sync_warp()
    (right,) = b.outline(_with_array, right)
    if form.a_in_registers:
        blocks = [list(values[at:4:2]) for at in range(2)]
    else:
        (left,) = b.outline(_with_array, values[0])
        matrix, first = _Matrix(b, left), (b.thread() & _THREADS - WARP) >> 1
        blocks = [matrix.fragment(first + at, form.transposed[0]) for at in (0, 8)]
        start_reading(left, _extent(first, 16, form.transposed[0], lane))
    rows = [x for held in blocks for x in fragments.elements(type, held)]
    rows = [-each for each in rows] if form.negated else rows
    sums, results = values[4 if form.a_in_registers else 1 :], []
    with b.when(accumulates, negated=True):
        for each in sums:
            each.set(0)
    count = 4 // per_register(summed)
    constants = {"types": form.types, "transposed": form.transposed[1], "saturates": form.saturates}
    for block in range(form.columns // 8):
        own = sums[block * count : (block + 1) * count]
        results += b.outline(_block_of_columns, right, lane.like(8 * block), *rows, *own, **constants)
    start_reading(right, _extent(0, form.columns, form.transposed[1], lane))
    return results


def wait(b: Builder, kept: Value) -> None:
    """Waits for the reads of the whole warpgroup: CUTLASS has one thread release a buffer for all
    four warps.
    """
    with b.when(b.outline(pending_reads.wait, kept, queue=MATRIX_READS, read=read_matrix)[0]):
        record = thread_record(b)
        b.store(U32, record, SINCE_FENCE, b.read(U32, record, SINCE_FENCE) | WAITED)
        number = b.thread() // _THREADS + hidden_state.WARPGROUP_BARRIERS
        b.outline(meet, number, number.like(_THREADS))
        b.intrinsic(Builtin.ASYNC_WAIT_MATRICES, b.intrinsic(Builtin.CLOCK)[0])


def _start(s: Step) -> None:
    shape, types = take_shape(s), s.types("f16 f32 s32", _FACTORS, _FACTORS)
    summed, left, right = types
    saturates = summed.name == "s32" and bool(s.take("satfinite"))
    fits = shape.m == 64 and shape.n <= 256 and not shape.n % 8 and shape.k * left.bits == _LINE_BITS
    if not fits or left.bits != right.bits or s.modifiers:
        raise s.unsupported()
    targets, first, second, flag, *options = s.operands(4, 4)
    in_registers = isinstance(first, syntax.Group)
    wanted = 0 if summed.name == "s32" else 2 if left.bits != 16 else 4 - in_registers
    if len(options) != wanted:
        raise CompileError(f"this form of wgmma takes {4 + wanted} operands", s.instruction.span)
    numbers = [s.integer(each) for each in options]
    transposed = [False, False, *map(bool, numbers[2:])]
    negated = bool(numbers) and numbers[0] * numbers[1] < 0
    form = _Form(shape.n, tuple(types), in_registers, (transposed[-2], transposed[-1]), negated, saturates)
    a = [s.read(each, B32) for each in s.vector(first, 4)] if in_registers else [s.read(first, B64)]
    registers, held = s.vector(targets, shape.n // 2 // per_register(summed)), register_type(summed)
    sums = [s.read(each, held) for each in registers]
    s.write_all(
        registers, held, s.b.outline(multiply, s.read(second, B64), s.read(flag, PRED), *a, *sums, form=form)
    )


def _wgmma(s: Step) -> None:
    s.take("sync", "aligned")
    action = s.need("mma_async", "fence", "commit_group", "wait_group")
    if action == "mma_async":
        pending_reads.note_line(s.b)
        _start(s)
    elif action == "commit_group":
        s.b.outline(pending_reads.commit, queue=MATRIX_READS)
    elif action == "fence":
        s.b.outline(fence)
    else:
        s.b.outline(wait, s.b.constant(U32, s.integer(s.operands(1)[0])))


INSTRUCTIONS: Instructions = {"wgmma": _wgmma}
