"""Everything that the runtime remembers, as plain data that a checkpoint copies."""

import sys
from collections.abc import Callable, Mapping
from copy import copy
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any, NamedTuple

from simtdbg.engine import ChildLaunch, LaunchRequest, ThreadId, WorkId, digest_of
from simtdbg.ir.values import Space
from simtdbg.runtime.system.images import FileImage

STDIN, STDOUT, STDERR = 1, 2, 3  # as the library defines them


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
    value: int
    extent: Extent
    element: int = 1  # how many bytes the value has


class Launch(NamedTuple):
    request: LaunchRequest  # in a graph, its arguments lie in an allocation of the graph's own


class HostCall(NamedTuple):
    """The work of a callback: a thread calls `entry(its own number, *arguments)`."""

    entry: int
    arguments: tuple[int, ...]


class GraphAllocation(NamedTuple):
    """The work of a graph's allocation node. The address is the same in every launch of the graph."""

    pointer: int
    size: int
    pool: int


class Allocate(NamedTuple):
    """The moment from which a stream may use memory from `cudaMallocAsync`."""

    pointer: int


class Free(NamedTuple):
    pointer: int


class Computation(NamedTuple):
    """The work of a call of a library such as cuBLAS."""

    run: Callable[[Any, int], None]  # takes the runtime's `Context`, and the address of its operation
    arguments: tuple[object, ...]  # all that its result depends on
    nanoseconds: int

    def digest(self) -> str:
        return digest_of(self.arguments)


class Step(NamedTuple):
    """A part of a graph's launch that the runtime itself carries out, such as the test of a condition."""

    run: Callable[..., None]  # takes the `Context`, its own `WorkId`, its site, and the arguments
    arguments: tuple[object, ...] = ()

    def digest(self) -> str:
        return digest_of(self.arguments)


class EventNode(NamedTuple):
    """The work of a node that records an event, or waits for one."""

    handle: int
    record: int
    waits: bool


class Branching(IntEnum):
    """The values of `cudaGraphConditionalNodeType`."""

    IF = 0
    WHILE = 1
    SWITCH = 2


class Nested(NamedTuple):
    """The work of a conditional node or, without a condition, of a child graph's node."""

    graphs: tuple[int, ...]
    condition: int = 0  # its handle, which points to its value
    branching: Branching = Branching.IF
    default: int | None = None
    bodies: "tuple[Graph, ...]" = ()  # once instantiated, the nodes of the graphs


Action = (
    Launch
    | Copy
    | Fill
    | HostCall
    | GraphAllocation
    | Allocate
    | Free
    | Computation
    | Step
    | EventNode
    | Nested
    | None
)


class Node(NamedTuple):
    """A node of a graph, with the handles of the nodes that it depends on."""

    handle: int
    action: Action
    after: tuple[int, ...]
    site: int
    label: str
    original: int = 0  # the node that it is a clone of
    is_enabled: bool = True


Graph = tuple[Node, ...]


class ExecutableGraph(NamedTuple):
    nodes: Graph  # each after those that it depends on
    source: int  # the graph that it was made from
    flags: int
    last_launch: WorkId | None = None


class Condition(NamedTuple):
    """What a `cudaGraphConditionalHandle` stands for."""

    graph: int
    default: int | None
    is_used: bool = False


class Footprint(NamedTuple):
    """The bytes that a device has set aside for graphs' allocations."""

    now: int = 0
    most_used: int = 0
    most_reserved: int = 0


class CaptureSession(NamedTuple):
    """One capture, which other streams can join."""

    id: int
    origin: int  # the record of the stream that began it
    mode: int
    thread: int  # the `linear` of the host thread that began it
    leaves: frozenset[int] = frozenset()  # the captured nodes that no other follows, which must be joined
    is_valid: bool = True


class Capture(NamedTuple):
    """The state of a stream whose work goes into a graph and does not run."""

    graph: int
    frontier: tuple[int, ...] = ()  # the nodes that the next one comes after


class Task(NamedTuple):
    """What the runtime does when a queued operation is ready."""

    action: Action
    site: int
    staging: int = 0  # memory to free afterwards


class Stream(NamedTuple):
    record: int  # the work graph's name for it
    gpu: int
    blocking: bool = True


class Event(NamedTuple):
    record: int  # in the engine
    gpu: int
    timed: bool
    is_shareable: bool = False  # with other processes
    capture: Capture | None = None  # if its latest record was captured


class Allocation(NamedTuple):
    size: int
    space: Space
    site: int
    gpu: int = 0  # whose it is; for host memory, which one was current
    pool: int = 0  # its handle, for memory from `cudaMallocAsync`


class Pool(NamedTuple):
    """A memory pool. It is kept after it has been destroyed, for as long as any of its memory is."""

    gpu: int
    domain: int  # the engine's number for its memory
    users: frozenset[int]  # the devices that can reach it
    limit: int = 0  # of its size, unless 0
    settings: tuple[int, ...] = (1, 1, 1, 0)  # its first four attributes
    used: int = 0
    most_used: int = 0
    reserved: int = 0
    most_reserved: int = 0
    is_destroyed: bool = False


class PhysicalMemory(NamedTuple):
    """What `cuMemCreate` makes. It lasts while it has references or is mapped."""

    size: int
    gpu: int
    site: int
    properties: bytes
    references: int = 1
    mapped_at: int = 0
    spare: int = 0  # an allocation that has its bytes while it is not mapped


class Reservation(NamedTuple):
    """What `cuMemAddressReserve` makes."""

    size: int
    table: tuple[int, ...] = ()  # the engine's entry for each granule that it has room for
    mappings: tuple[tuple[int, int, int], ...] = ()  # the first granule, the end, and the memory's handle


class RuntimeSource(NamedTuple):
    """One of NVRTC's programs."""

    name: str
    text: str
    headers: tuple[tuple[str, str], ...]
    options: tuple[str, ...] = ()
    names: tuple[str, ...] = ()  # its name expressions
    image: str = ""  # once it has been compiled
    log: str = ""


class JitLink(NamedTuple):
    """One of nvJitLink's links."""

    options: tuple[str, ...]
    inputs: tuple[tuple[str, str], ...] = ()  # the name and the text of each
    has_lto_input: bool = False
    image: str = ""  # once it is complete
    log: str = ""


class FftLayout(NamedTuple):
    """Where a transform's input or output lies, in elements."""

    extents: tuple[int, ...]  # of the storage, along all axes but the first
    stride: int
    distance: int  # between the members of the batch


class FftCallback(NamedTuple):
    kernel: int = 0  # the library's, which calls `function`; 0 if there is no callback
    function: int = 0
    info: int = 0
    shared: int = 0  # bytes


class FftPlan(NamedTuple):
    stream: int = 0
    type: int = 0  # a `cufftType`, once it has been planned
    sizes: tuple[int, ...] = ()
    batch: int = 1
    layouts: tuple[FftLayout, FftLayout] | None = None
    gpus: tuple[int, ...] = ()  # if it is for several
    callbacks: tuple[FftCallback, ...] = (FftCallback(), FftCallback())  # to load, and to store


class Communicator(NamedTuple):
    returns_errors: bool = False
    periods: tuple[bool, ...] | None = None  # of its axes, if it is Cartesian


class Datatype(NamedTuple):
    """An `MPI_Datatype`."""

    # The offset and the size of each stretch of bytes, in the message's order.
    runs: tuple[tuple[int, int], ...]
    size: int
    lower: int
    extent: int
    alignment: int = 1
    kind: str = ""  # of a predefined one, for reductions
    is_committed: bool = False


class MessageBuffer(NamedTuple):
    pointer: int
    length: int  # in elements
    type: Datatype


class Message(NamedTuple):
    """What the one rank has sent to itself, and not received yet."""

    communicator: int
    tag: int
    buffer: MessageBuffer
    is_copy: bool = False  # whether the buffer is MPI's own, as it is once the send is complete
    is_matched: bool = False


class Sending(NamedTuple):
    message: int
    is_synchronous: bool


class Receiving(NamedTuple):
    communicator: int
    tag: int
    buffer: MessageBuffer
    message: int = 0  # once one has matched


class Collective(NamedTuple):
    """The copy that a collective comes to with one rank. A request for `MPI_PROC_NULL` has neither end."""

    source: MessageBuffer | None = None
    target: MessageBuffer | None = None


class BuffersInUse(NamedTuple):
    """What shows whether the program has touched a request's buffers before the wait."""

    work: tuple[WorkId, ...]  # with which an access to CUDA's memory races
    source: MessageBuffer | None  # in pageable memory
    checksum: int
    # The ranges that count as uninitialised, and their old marks.
    received: tuple[tuple[int, int, bytes], ...]


class LastError(NamedTuple):
    status: int = 0
    faults: Mapping[int, int] = {}  # the findings that reading it withdraws, with counts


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

    Its collections hold immutable values, except for those that `copy` names.
    """

    per_thread_streams: bool = False  # whether stream 0 is `cudaStreamPerThread`
    reads_clock: bool = False  # whether the program can measure how long its work takes
    handles: int = 16  # the last one given out, for a stream, an event, a graph, a node or a file
    slept: int = 0  # nanoseconds, while there was only one thread
    wake_times: dict[int, int] = field(default_factory=dict)  # of timed waits, by their thread's `linear`
    clock_read_at: int = 0
    clock_polls: int = 0

    effects: int = 0  # how many times the program has printed or changed a file
    console_bytes: int = 0
    notes: set[str] = field(default_factory=set)
    files: dict[int, OpenFile] = field(default_factory=_standard_files)
    file_images: dict[str, FileImage | None] = field(default_factory=dict)  # None for a removed file
    environment: dict[bytes, bytes | None] = field(default_factory=dict)  # the program's own changes
    strings: dict[tuple[bytes, Space], int] = field(default_factory=dict)  # handed to the program
    # Those of them that stand for a longer table or for a function, with the name of what simtdbg lacks.
    stand_ins: dict[int, str] = field(default_factory=dict)
    device_output: list[bytes] = field(default_factory=list)
    device_output_bytes: int = 0

    api_failures: int = 0  # handled or not; the debugger can stop when this grows
    last_api_failure: str = ""
    last_errors: dict[ThreadId, LastError] = field(default_factory=dict)
    allocations: dict[int, Allocation] = field(default_factory=dict)
    device_bytes: dict[int, int] = field(default_factory=dict)  # by device
    current_gpus: dict[int, int] = field(default_factory=dict)  # by the host thread's `linear`
    peers: set[tuple[int, int]] = field(default_factory=set)  # a device, and one whose memory it can reach
    pools: dict[int, Pool] = field(default_factory=dict)
    current_pools: dict[int, int] = field(default_factory=dict)  # by device
    pools_to_trim: set[int] = field(default_factory=set)  # at the next synchronisation
    reservations: dict[int, Reservation] = field(default_factory=dict)
    physical_memory: dict[int, PhysicalMemory] = field(default_factory=dict)
    has_dependent_launches: bool = False
    graph_memory: set[int] = field(default_factory=set)  # what graphs allocate, mapped now or not
    unfreed_graph_memory: dict[int, GraphAllocation] = field(default_factory=dict)  # once the queues are done
    # What the last launch in a stream needs until it ends: by the stream's record and the memory's device.
    passing_graph_memory: dict[tuple[int, int], tuple[WorkId, int]] = field(default_factory=dict)
    graph_footprints: dict[int, Footprint] = field(default_factory=dict)  # by device
    host_visible: int = 0  # how many pinned and managed allocations there are
    # By `cudaHostRegister`: the ranges of each allocation.
    registered: dict[int, Mapping[int, Allocation]] = field(default_factory=dict)
    blocks_per_sm: dict[tuple[int, int, int], int] = field(default_factory=dict)  # worked out once each
    last_allowed: tuple[object, ...] = ()  # a launch's configuration, which a loop need not check again
    textures: set[int] = field(default_factory=set)
    freed_when_idle: dict[int, int] = field(default_factory=dict)  # pointers, with the site that freed each
    # The keys of these three begin with the device.
    launched_kernels: set[tuple[int, int]] = field(default_factory=set)  # their function pointers
    limits: dict[tuple[int, int], int] = field(default_factory=dict)
    function_attributes: dict[tuple[int, int, int], int] = field(default_factory=dict)  # of each kernel

    modules: dict[int, tuple[str, str]] = field(default_factory=dict)  # the name and the text of each
    links: dict[int, tuple[tuple[str, str], ...]] = field(default_factory=dict)  # their inputs, likewise
    runtime_sources: dict[int, RuntimeSource] = field(default_factory=dict)
    jit_links: dict[int, JitLink] = field(default_factory=dict)
    jpeg_files: dict[int, bytes] = field(default_factory=dict)  # the latest of each encoder's state
    fft_plans: dict[int, FftPlan] = field(default_factory=dict)
    # Between a callback and its transform: by the plan, the stream's record, and whether it stores.
    fft_buffers: dict[tuple[int, int, bool], int] = field(default_factory=dict)

    mpi_phase: int = 0  # 1 after `MPI_Init`, and 2 after `MPI_Finalize`
    communicators: dict[int, Communicator] = field(default_factory=dict)
    datatypes: dict[int, Datatype] = field(default_factory=dict)  # the derived ones
    mpi_operations: set[int] = field(default_factory=set)  # the program's own
    messages: dict[int, Message] = field(default_factory=dict)  # in the order of their sends
    mpi_requests: dict[int, Sending | Receiving | Collective] = field(default_factory=dict)  # likewise
    mpi_buffers: dict[int, BuffersInUse] = field(default_factory=dict)  # by request, under the checkers

    streams: dict[int, Stream] = field(default_factory=dict)
    stream_attributes: dict[tuple[int, int], bytes] = field(default_factory=dict)  # by record and number
    destroyed_streams: set[Stream] = field(default_factory=set)  # whose work their device may still have
    events: dict[int, Event] = field(default_factory=dict)
    tasks: dict[int, Task] = field(default_factory=dict)  # by the id of their operation
    ready_callbacks: dict[WorkId, HostCall] = field(default_factory=dict)  # they wait only for a thread
    running_callbacks: dict[int, WorkId] = field(default_factory=dict)  # by their thread's `linear`
    # The last launch into each of a kernel's streams: by the kernel's launch, and then by the stream.
    child_streams: dict[int, dict[tuple[int, ...], ChildLaunch]] = field(default_factory=dict)
    graphs: dict[int, Graph] = field(default_factory=dict)
    graph_parents: dict[int, int] = field(default_factory=dict)  # of those that lie within a node
    conditions: dict[int, Condition] = field(default_factory=dict)
    node_arguments: dict[int, int] = field(default_factory=dict)  # lists for the host, by the packed ones
    capture_modes: dict[int, int] = field(default_factory=dict)  # by the host thread's `linear`
    executable_graphs: dict[int, ExecutableGraph] = field(default_factory=dict)
    capture_sessions: dict[int, CaptureSession] = field(default_factory=dict)  # by their graph
    captures: dict[int, Capture] = field(default_factory=dict)  # by the stream's record

    def new_handle(self) -> int:
        self.handles += 1
        return self.handles

    @property
    def copied_bytes(self) -> int:
        """About how many bytes a copy takes. Its values are shared, unlike a file's table of pages."""
        parts = [*(getattr(self, name) for name in self.__slots__), *self.child_streams.values()]
        files = sum(sys.getsizeof(file) + len(file.buffer) for file in self.files.values())
        images = sum(image.table_bytes for image in self.file_images.values() if image)
        return sum(map(sys.getsizeof, parts)) + files + images

    def copy(self) -> "State":
        for image in filter(None, self.file_images.values()):
            image.share()
        saved = State(*(copy(getattr(self, name)) for name in self.__slots__))
        saved.files = {handle: copy(file) for handle, file in self.files.items()}
        saved.child_streams = {launch: dict(streams) for launch, streams in self.child_streams.items()}
        return saved
