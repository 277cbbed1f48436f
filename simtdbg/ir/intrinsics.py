"""The IR's intrinsics: operations that depend on the machine or on other lanes, and not just on their
operands.
"""

from enum import Enum, IntEnum, auto

from simtdbg.ir.scalars import POINTER, Scalar

U32, S32, U64 = Scalar.U32, Scalar.S32, Scalar.U64
VALUE = None  # in a signature: the instruction's own type, any register type


class Special(IntEnum):
    """What `special` can read."""

    THREAD_X = 0
    THREAD_Y = auto()
    THREAD_Z = auto()
    BLOCK_X = auto()
    BLOCK_Y = auto()
    BLOCK_Z = auto()
    BLOCK_DIM_X = auto()
    BLOCK_DIM_Y = auto()
    BLOCK_DIM_Z = auto()
    GRID_DIM_X = auto()
    GRID_DIM_Y = auto()
    GRID_DIM_Z = auto()
    LANE = auto()
    WARP = auto()  # within the block
    SM = auto()
    WARP_SIZE = auto()
    DYNAMIC_SHARED_BYTES = auto()
    LAUNCH = auto()  # its number in the run
    CLUSTER_DIM_X = auto()
    CLUSTER_DIM_Y = auto()
    CLUSTER_DIM_Z = auto()
    EXPLICIT_CLUSTER = auto()  # whether the launch or its kernel gave those three
    CLUSTER_RANK = auto()  # the block's number within its cluster


class MemoryScope(IntEnum):
    """The threads that an atomic or a fence is ordered for."""

    BLOCK = 0
    DEVICE = 1
    SYSTEM = 2
    CLUSTER = 3


class MemoryOrder(IntEnum):
    """How an access or a fence is ordered against other threads' accesses, as in C++ and PTX.

    The values are bits: 1 for atomic, `ACQUIRES`, `RELEASES`, and 8 for one total order.
    """

    PLAIN = 0  # not atomic
    RELAXED = 1
    ACQUIRE = 3
    RELEASE = 5
    ACQ_REL = 7
    SEQ_CST = 15


ACQUIRES, RELEASES = 2, 4
LOAD_ORDERS = (MemoryOrder.RELAXED, MemoryOrder.ACQUIRE, MemoryOrder.SEQ_CST)
STORE_ORDERS = (MemoryOrder.RELAXED, MemoryOrder.RELEASE, MemoryOrder.SEQ_CST)


class Rounding(IntEnum):
    """How a host thread rounds, in the order of C's `FE_TONEAREST` and its kin on x86."""

    TO_NEAREST = 0
    DOWNWARD = 1
    UPWARD = 2
    TOWARD_ZERO = 3


class Rule(Enum):
    """What a `CheckRule` requires of its two operands.

    Headers state `ALIGNED` as `__simt_require_aligned(a, b)`, and so on.
    """

    SHIFT_COUNT = auto()  # the second is less than the width of the first, which has the check's type
    FITS_INTEGER = auto()  # the check's type can hold the first, a float, once that is truncated
    HAS_RESULT = auto()  # it always fails: a function that must return a value has reached its end
    ALIGNED = auto()  # the first, a pointer, is a multiple of the second
    MATRIX_STRIDE = auto()  # the first, in elements, is a multiple of the second
    COPY_MULTIPLE = auto()  # the first, the size of an asynchronous copy, is a multiple of the second
    COPY_SIZE = auto()  # the first, the size of one such copy, is 4, 8 or 16 and no less than the second


class Builtin(Enum):
    """An intrinsic, with its operand and result types.

    Headers call `barrier` as `__simt_barrier`, and so on.
    """

    SPECIAL = "special", (U32,), (U32,)  # a constant `Special`
    CLOCK = "clock", (), (U64,)
    ACTIVE_MASK = "active_mask", (), (U64,)
    BARRIER = "barrier", (), ()
    BARRIER_COUNT = "barrier_count", (S32,), (S32,)  # how many threads passed a value other than 0

    # The cluster's barrier. A thread arrives, and then tests in a loop whether all the others have too.
    CLUSTER_ARRIVE = "cluster_arrive", (U32,), ()  # releases the thread's past, unless its constant is 0
    CLUSTER_TEST = "cluster_test", (), (S32,)

    # Programmatic dependent launch.
    AWAIT_PRIMARY = "await_primary", (), ()  # orders the thread after the launch that its own may overlap
    LAUNCH_DEPENDENTS = "launch_dependents", (), ()  # lets the next launch of the stream start

    # A thread's `AsyncCopy`s are in flight until one of these two ways has completed them.
    ASYNC_COMMIT = "async_commit", (), ()  # makes a group of the copies that are in none
    ASYNC_WAIT = "async_wait", (U32,), ()  # completes all the thread's groups but this many of the newest
    ASYNC_ARRIVE = "async_arrive", (POINTER, U64), ()  # ties its copies so far to a barrier object's phase
    ASYNC_WAIT_PHASE = "async_wait_phase", (POINTER, U64), ()  # completes all that are tied up to this phase
    # These two complete `deferred` accesses that were made before a reading of `CLOCK`.
    ASYNC_WAIT_MATRICES = "async_wait_matrices", (U64,), ()  # the loads of the thread's warpgroup
    ASYNC_WAIT_STORES = "async_wait_stores", (U64,), ()  # the writes of its warp
    # Hopper's async proxy sees a thread's write to shared memory only after a fence.
    PROXY_FENCE = "proxy_fence", (), ()
    PROXY_READ = "proxy_read", (POINTER,), ()  # says that it reads `PROXY_READ_BYTES` there

    # The first operand is the mask of lanes that take part.
    SYNC_WARP = "sync_warp", (U64,), ()
    BALLOT = "ballot", (U64, S32), (U64,)
    MATCH = "match", (U64, VALUE), (U64,)
    SHUFFLE = "shuffle", (U64, VALUE, U32, U32), (VALUE,)  # mask, value, lane, width
    SHUFFLE_UP = "shuffle_up", (U64, VALUE, U32, U32), (VALUE,)
    SHUFFLE_DOWN = "shuffle_down", (U64, VALUE, U32, U32), (VALUE,)
    SHUFFLE_XOR = "shuffle_xor", (U64, VALUE, U32, U32), (VALUE,)
    # The step that tensor cores' products are made of: 32 lanes add an 8 x 4 matrix A times a 4 x 8 matrix
    # B to the even or the odd columns of C. Lane `4 * i + k` holds A[i][k], B[k][i] and C[i][2 * k + odd].
    MMA = "mma", (U64, VALUE, VALUE, VALUE, U32), (VALUE,)  # mask, A, B, C, and the constant `odd`

    # Only the host has these two. The mode is a `Rounding`.
    ROUNDING_MODE = "rounding_mode", (), (S32,)
    SET_ROUNDING_MODE = "set_rounding_mode", (S32,), ()

    ALLOCATE = "allocate", (U64,), (POINTER,)  # from the caller's heap, host or device; null when full
    RELEASE = "release", (POINTER,), ()
    ALLOCATION_SIZE = "allocation_size", (POINTER,), (U64,)
    COPY = "copy", (POINTER, POINTER, U64), ()  # to, from, bytes; as `memmove`
    FILL = "fill", (POINTER, U32, U64), ()  # as `memset`

    def __init__(
        self, spelling: str, operands: tuple[Scalar | None, ...], results: tuple[Scalar | None, ...]
    ) -> None:
        self.spelling = spelling
        self.operands = operands
        self.results = results


WAITS_FOR_COPIES = (
    *(Builtin.ASYNC_COMMIT, Builtin.ASYNC_WAIT, Builtin.ASYNC_ARRIVE, Builtin.ASYNC_WAIT_PHASE),
    *(Builtin.ASYNC_WAIT_MATRICES, Builtin.ASYNC_WAIT_STORES, Builtin.PROXY_FENCE, Builtin.PROXY_READ),
)
PROXY_READ_BYTES = 16
MMA_LANES, MMA_DEPTH = 32, 4
DEPENDENCY_CONTROLS = (Builtin.AWAIT_PRIMARY, Builtin.LAUNCH_DEPENDENTS)

# Besides these two, an atomic update may name any operation that is `atomic`.
EXCHANGE, COMPARE_AND_SWAP = "exchange", "cas"


def mma_factor_lanes(lane: int, odd: int, k: int) -> tuple[int, int]:
    """Returns the lanes that hold the two factors of the `k`-th product in a lane's sum of an `mma`."""
    within = lane % MMA_DEPTH
    return lane - within + k, lane - lane % MMA_LANES + (2 * within + odd) * MMA_DEPTH + k
