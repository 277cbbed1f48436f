"""Everything that the runtime remembers, as plain data that a checkpoint copies."""

from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass, field
from typing import NamedTuple

from simtdbg.engine import LaunchRequest, ThreadId
from simtdbg.ir.values import Space
from simtdbg.runtime.system.images import FileImage

LEGACY_TIMELINE = 1
STDIN, STDOUT, STDERR = 1, 2, 3  # as the library defines them


class Ticket(NamedTuple):
    """Identifies a piece of queued work."""

    serial: int = 0  # 0 stands for no work
    operation: int = 0  # the race checker's record of the same work


class Box(NamedTuple):
    """Memory laid out in rows and slices."""

    pointer: int
    pitch: int = 0
    slice_pitch: int = 0


class Extent(NamedTuple):
    width: int  # in bytes
    height: int = 1
    depth: int = 1


class Copy(NamedTuple):
    target: Box
    source: Box
    extent: Extent


class Fill(NamedTuple):
    target: Box
    byte: int
    extent: Extent


class Record(NamedTuple):
    """The work of `cudaEventRecord`."""

    event: int


class Launch(NamedTuple):
    request: LaunchRequest
    cooperative: bool


class HostCall(NamedTuple):
    function: int
    data: int


Action = Launch | Copy | Fill | Record | HostCall | None


class Node(NamedTuple):
    """A node of a graph, with the handles of the nodes that it depends on."""

    handle: int
    action: Action
    after: tuple[int, ...]
    site: int
    label: str


Graph = tuple[Node, ...]


class Capture(NamedTuple):
    """The state of a stream whose work goes into a graph and does not run."""

    graph: int
    frontier: tuple[int, ...] = ()  # the nodes that the next one comes after
    valid: bool = True


class Work(NamedTuple):
    """An entry in a stream's queue."""

    action: Action
    ticket: Ticket
    after: tuple[Ticket, ...]  # work of other streams
    site: int
    owned: int  # memory to free once it is done


class Timeline(NamedTuple):
    """The queue behind a stream. It outlives a destroyed stream, whose work goes on."""

    blocking: bool = True
    last: Ticket = Ticket()


class Stream(NamedTuple):
    timeline: int
    priority: int = 0


class Event(NamedTuple):
    timed: bool
    ticket: Ticket = Ticket()  # of its latest record
    nanoseconds: int = 0
    capture: Capture | None = None  # if its latest record was captured


class Allocation(NamedTuple):
    size: int
    space: Space
    site: int
    pooled: bool = False  # from `cudaMallocAsync`


class LastError(NamedTuple):
    status: int = 0
    faults: Mapping[int, int] = {}  # the findings that reading it withdraws, with counts


class Child(NamedTuple):
    """A launch that a kernel has made."""

    request: LaunchRequest
    tail: bool  # it follows its siblings


@dataclass(slots=True)
class OpenFile:
    """What a `FILE *` stands for."""

    path: str | int  # a number is a standard stream
    readable: bool = False
    writable: bool = False
    appends: bool = False
    buffer: bytes = b""  # read ahead
    start: int = 0  # where in the file the buffer begins
    index: int = 0  # of the next byte in the buffer
    at_end: bool = False
    failed: bool = False

    @property
    def position(self) -> int:
        return self.start + self.index

    def move_to(self, position: int) -> None:
        self.buffer, self.start, self.index = b"", position, 0


def _standard_files() -> dict[int, OpenFile]:
    return {n: OpenFile(n, readable=n == STDIN, writable=n != STDIN) for n in (STDIN, STDOUT, STDERR)}


@dataclass(slots=True)
class State:
    """The runtime's whole state.

    Its collections hold immutable values, except for the two that `copy` names.
    """

    handles: int = 16  # the last one given out, for a stream, an event, a graph, a node or a file
    skipped_nanoseconds: int = 0  # what has passed besides instructions
    clock_read_at: int = 0
    clock_polls: int = 0

    effects: int = 0  # how many times the program has printed or changed a file
    console_bytes: int = 0
    notes: set[str] = field(default_factory=set)
    files: dict[int, OpenFile] = field(default_factory=_standard_files)
    file_images: dict[str, FileImage | None] = field(default_factory=dict)  # None for a removed file
    environment: dict[bytes, bytes | None] = field(default_factory=dict)  # the program's own changes
    strings: dict[tuple[bytes, Space], int] = field(default_factory=dict)  # handed to the program
    device_output: list[bytes] = field(default_factory=list)
    device_output_bytes: int = 0

    api_failures: int = 0  # handled or not; the debugger can stop when this grows
    last_api_failure: str = ""
    last_errors: dict[ThreadId | None, LastError] = field(default_factory=dict)  # the host's is under None
    allocations: dict[int, Allocation] = field(default_factory=dict)
    device_bytes: int = 0
    graph_memory: set[int] = field(default_factory=set)  # allocated by graphs
    # By `cudaHostRegister`: the ranges of each allocation.
    registered: dict[int, Mapping[int, Allocation]] = field(default_factory=dict)
    blocks_per_sm: dict[tuple[int, int, int], int] = field(default_factory=dict)  # worked out once each
    last_allowed: tuple[object, ...] = ()  # a launch's configuration, which a loop need not check again
    limits: dict[int, int] = field(default_factory=dict)
    function_attributes: dict[tuple[int, int], int] = field(default_factory=dict)  # by kernel and attribute

    streams: dict[int, Stream] = field(default_factory=dict)
    events: dict[int, Event] = field(default_factory=dict)
    timelines: dict[int, Timeline] = field(default_factory=lambda: {LEGACY_TIMELINE: Timeline()})
    queues: dict[int, tuple[Work, ...]] = field(default_factory=dict)  # by timeline; none is empty
    serials: int = 0
    unfinished: set[int] = field(default_factory=set)
    running: dict[int, int] = field(default_factory=dict)  # timelines by launch number
    children: dict[int, tuple[Child, ...]] = field(default_factory=dict)  # by their running parent's number
    # By timeline, the running one first.
    descendants: dict[int, tuple[Child, ...]] = field(default_factory=dict)
    graphs: dict[int, Graph] = field(default_factory=dict)
    captures: dict[int, Capture] = field(default_factory=dict)  # by timeline

    def new_handle(self) -> int:
        self.handles += 1
        return self.handles

    def copy(self) -> "State":
        for image in filter(None, self.file_images.values()):
            image.share()
        saved = State(*(copy(getattr(self, name)) for name in self.__slots__))
        saved.files = {handle: copy(file) for handle, file in self.files.items()}
        return saved
