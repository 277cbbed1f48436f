"""What an interface draws, as plain values that stay as they are when the program moves on.

A mask has bit 0 for lane 0. The host is a warp of one lane.
"""

from dataclasses import dataclass
from enum import Enum, auto

from simtdbg.base.source import Line, SourceFile, Span
from simtdbg.debugger.events import Phase
from simtdbg.debugger.target.divergence import Activity, LaneGroup
from simtdbg.devices.model import Device
from simtdbg.devices.occupancy import Occupancy
from simtdbg.ir.code import Function, Instruction
from simtdbg.ir.launches import Triple
from simtdbg.ir.values import Space


@dataclass(frozen=True)
class LaunchInfo:
    number: int
    kernel: Function
    grid: Triple
    block: Triple
    dynamic_shared: int
    shared: int  # static and dynamic, for each block
    registers: int  # for each thread; an estimate, unless the user gave it
    occupancy: Occupancy
    done: int  # counts blocks, as do the next two
    resident: int
    pending: int

    @property
    def title(self) -> str:
        """The launch as written, such as `reduce<<<256,256>>>`."""
        grid, block = (
            str(x) if y == z == 1 else f"({x},{y},{z})".replace(",1)", ")")
            for x, y, z in (self.grid, self.block)
        )
        return f"{self.kernel.name}<<<{grid},{block}>>>"


@dataclass(frozen=True)
class FocusInfo:
    """The coordinates of the focused device thread."""

    sm: int
    block: Triple
    block_number: int  # linear
    warp: int  # within the block
    lane: int
    thread: Triple


@dataclass(frozen=True)
class WarpInfo:
    index: int
    line: Line | None  # None once it has exited
    mask: int  # the lanes at that line
    live: int
    activity: Activity
    split: bool


@dataclass(frozen=True)
class FrameInfo:
    function: Function
    line: Line
    instruction: Instruction  # the next to run; in an outer frame, the call


@dataclass(frozen=True)
class BreakpointInfo:
    number: int
    description: str  # "reduce.cu:13 if tid == 4", "on divergence", "watch d_out[2]"
    enabled: bool
    hits: int
    lines: tuple[Line, ...]  # for the gutter; none for a watchpoint, or for an event anywhere


@dataclass(frozen=True)
class Snapshot:
    """The state that is cheap enough to read at every stop. `Inspector` has methods for the rest."""

    phase: Phase
    exit_status: int | None
    device: Device
    files: tuple[SourceFile, ...]  # the user's; the first is the main one
    line: Line  # to show: the selected frame's, or where `main` starts
    explanation: str  # a sentence on the last stop
    time: int
    furthest: int
    launch: LaunchInfo | None  # None on the host
    focus: FocusInfo | None  # None on the host
    width: int
    lane: int
    lanes: int  # those that the warp started with
    live: int
    # The focused warp, top first. At a stop on a split they are already its two sides.
    groups: tuple[LaneGroup, ...]
    warps: tuple[WarpInfo, ...]  # all of the focused block's
    frames: tuple[FrameInfo, ...]  # the focused lane's own, from the innermost to well past the selected one
    frame: int  # the selected one
    breakpoints: tuple[BreakpointInfo, ...]
    finding_count: int
    is_check_complete: bool  # False once a checker has reached a limit
    output: bytes  # the tail of what the program has printed up to this moment; not yet made printable

    @property
    def active(self) -> int:
        return self.groups[0].mask if self.groups else 0


class ValueKind(Enum):
    INTEGER = auto()
    FLOAT = auto()
    BOOLEAN = auto()
    POINTER = auto()  # its texts read `&d_in[544]`
    OTHER = auto()  # an enum, a character, an array: use its texts


@dataclass(frozen=True)
class LaneRow:
    """One variable, member, register or expression in every lane."""

    name: str
    kind: ValueKind
    bits: int  # the width of a number
    numbers: tuple[int | float | None, ...]  # None in a lane without one
    texts: tuple[str, ...]  # as `print` gives them; empty in a lane where it was not evaluated
    unset: int  # lanes in which it is uninitialised
    note: str = ""  # "next load", "line 12", "display 1"


@dataclass(frozen=True)
class BlockInfo:
    launch: int
    number: int  # linear
    warps: tuple[Activity, ...]


@dataclass(frozen=True)
class SmInfo:
    number: int
    blocks: tuple[BlockInfo, ...]
    warps: int  # slots in use
    registers: int
    shared: int


@dataclass(frozen=True)
class CodeRow:
    number: int
    text: str
    line: Line
    instruction: Instruction  # compare it with a group's or a frame's, for the marks
    result: str  # "r7 = 0" in the focused lane, for what the present statement has already run


@dataclass(frozen=True)
class Request:
    """The focused warp's next load, store or atomic within its statement."""

    span: Span  # its text is the operand, such as `sdata[tid]`
    verb: str  # "load", "store" or "atomic"
    space: Space
    size: int  # bytes for each lane
    mask: int  # active, in bounds, and in that space
    stray: int  # active, but out of bounds
    addresses: tuple[int, ...]  # simulated, as `devices.accesses` takes them
    pointers: tuple[int, ...]  # for `Inspector.name`
