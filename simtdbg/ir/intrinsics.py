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


class MemoryScope(IntEnum):
    """The threads that an atomic or a fence is ordered for."""

    BLOCK = 0
    DEVICE = 1
    SYSTEM = 2


class Builtin(Enum):
    """An intrinsic, with its operand and result types.

    Headers call `barrier` as `__simt_barrier`, and so on.
    """

    SPECIAL = "special", (U32,), (U32,)  # a constant `Special`
    CLOCK = "clock", (), (U64,)
    ACTIVE_MASK = "active_mask", (), (U64,)
    BARRIER = "barrier", (), ()
    BARRIER_COUNT = "barrier_count", (S32,), (S32,)  # how many threads passed a value other than 0
    FENCE = "fence", (U32,), ()  # a constant `MemoryScope`

    # The first operand is the mask of lanes that take part.
    SYNC_WARP = "sync_warp", (U64,), ()
    BALLOT = "ballot", (U64, S32), (U64,)
    MATCH = "match", (U64, VALUE), (U64,)
    SHUFFLE = "shuffle", (U64, VALUE, U32, U32), (VALUE,)  # mask, value, lane, width
    SHUFFLE_UP = "shuffle_up", (U64, VALUE, U32, U32), (VALUE,)
    SHUFFLE_DOWN = "shuffle_down", (U64, VALUE, U32, U32), (VALUE,)
    SHUFFLE_XOR = "shuffle_xor", (U64, VALUE, U32, U32), (VALUE,)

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


# Besides these two, an atomic may name any of the operations after them.
EXCHANGE, COMPARE_AND_SWAP = "exchange", "cas"
ATOMIC_OPERATIONS = ("add", "min", "max", "and", "or", "xor", "inc", "dec")
