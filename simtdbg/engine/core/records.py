"""The machine's records. A field that names another record holds its address, or 0."""

from enum import IntEnum, IntFlag, auto

from simtdbg.engine.core.layout import STATE
from simtdbg.pynative.subset import Record


class Pause(IntEnum):
    """Why native code returned."""

    NONE = 0
    SERVICE = auto()
    FAULT = auto()
    TRAP = auto()
    OUT_OF_MEMORY = auto()
    HOT_CODE = auto()


class Shortage(IntEnum):
    """What simtdbg has run out of, where a real machine would not have."""

    NONE = 0
    MEMORY = auto()
    ALLOCATION_IDS = auto()


class Reply(IntEnum):
    """What became of a call to the runtime."""

    NONE = 0
    DONE = auto()
    WAIT = auto()


class TurnEnd(IntEnum):
    """Why a warp's turn ended early."""

    NONE = 0
    GAVE_WAY = auto()
    BARRIER = auto()


class Pattern(IntEnum):
    """Of the lanes' addresses. Unless they are `SCATTERED`, they lie in one allocation."""

    SCATTERED = 0
    NEAR = auto()  # and the idle lanes have the address of an active one
    CONTIGUOUS = auto()
    UNIFORM = auto()


class Schedule(IntEnum):
    FORWARD = 0
    REVERSE = auto()
    RANDOM = auto()


class Controls(Record):
    """How the machine is set up and driven. None of it is state."""

    base: int  # the arena's address in the process
    init_shadow: int
    race_shadow: int
    pool_mapped: int  # the end of what is mapped for the race checker's nodes
    heap_mapped: int  # and for the heap
    huge_pages: int  # where the part of the heap that has huge pages starts, or 0
    shortage: int  # what simtdbg itself has just run out of
    pool_ample: int  # past it, the checker forgets what it can; see `forgetting.py`

    heap_peak: int

    checks: int
    lock_step: int
    schedule: int
    sm_count: int
    sm_blocks: int
    sm_warps: int
    sm_registers: int
    sm_shared: int
    short_cuts: int  # whether fast paths are taken; they change nothing but speed
    until_sample: int  # instructions; see `scheduler.take_sample`
    samples: int
    sampled: int  # the pc of the latest
    remappings: int  # how often an allocation has ceased to be what it was
    counters: int  # see `counters.py`
    observed: int  # whether Python must hear of each launch as it begins and ends
    relayed: int  # and whether of every call to the runtime
    forms: int  # see `trains.py`
    begun: int

    limit: int  # the time at which to return
    deadline: int  # the time at which the interpreter hands back to the scheduler
    turn_over: int
    pause: int
    paused_warp: int
    reply: int
    armed: int  # whether traps stop the run
    trap_kind: int
    taken: int  # the lanes for which the trapped branch's condition is true
    tracked: int  # the lanes of the access in hand that the race checker must see
    pattern: int
    run_start: int  # if they are contiguous or uniform, where the address of lane 0 would be
    to_pointer: int  # unless they are scattered, what turns lane 0's address into its pointer
    stride: int  # and what each further lane's copy of a local adds to its address
    repeats: int  # the lanes whose address is that of the lane before
    follows: int  # and those whose access begins where that lane's ends
    unwritten_lanes: int  # of the current atomic: those whose bytes had no value
    rival_kind: int
    rival_lane: int

    probing: int
    probe_frame: int
    probe_may_write: int
    probe_failed: int  # lanes
    probe_unset: int  # lanes that computed with an uninitialised value
    probe_fault: int  # the first kind


class Core(Controls):
    """The root of the machine, at address 0."""

    SIZE = STATE

    time: int  # instructions run, by warps and the host
    ended: int
    exit_status: int
    changes: int  # of memory; while it stands still, a repeated state repeats for ever
    random: int

    heap_top: int
    next_id: int
    oldest_freed: int
    newest_freed: int
    freed_count: int
    device_heap_used: int
    device_heap_limit: int
    fault_count: int
    skipped_barrier: int  # the first that lanes went past, and then exited

    host: int
    host_waiting: int
    host_turn_left: int
    on_device: int  # whose turn it is
    hands_over: int  # the host does, after its present call
    slice_left: int  # of the device's turn, while the host is not waiting

    launches: int
    launch_count: int  # ahead of `Launches.requests` by `begun`
    ended_launch: int
    train_tail: int  # the arguments of the last launch of the open train; see `trains.py`
    train_strand: int
    train_operation: int  # of its first launch
    followers: int  # that have yet to begin, in all trains
    first_block: int  # the queue of resident blocks; the first has the turn
    last_block: int
    next_sm: int
    block_turn_left: int
    current: int  # the warp that has the turn
    turn_left: int

    agent: int  # the warp record that stands for a copy in a stream
    strand_count: int
    host_outstanding: int  # whether there is work that the host has not waited for
    oldest_operation: int
    newest_operation: int
    next_serial: int
    floor: int  # accesses with a lower serial are ordered before all that can still happen
    newest_noted: int  # the highest serial that has run
    generation: int
    pool_top: int
    free_nodes: int
    free_small_nodes: int
    acquired: int  # what threads acquired while several operations were in play
    learned: int  # that, as of the last launch to end: what follows a launch inherits from its threads
    forgetful: int  # in this generation
    races_incomplete: int  # some of what the race checker should remember did not fit
    order_lost: int  # some of what orders accesses did not fit, so no race can be trusted


class Permission(IntFlag):
    HOST_READ = auto()
    HOST_WRITE = auto()
    DEVICE_READ = auto()
    DEVICE_WRITE = auto()


class Owner(IntEnum):
    """Who may free an allocation."""

    NOBODY = 0
    HOST_HEAP = auto()
    DEVICE_HEAP = auto()
    RUNTIME = auto()
    FREED = auto()


class Allocation(Record):
    permissions: int
    space: int
    data: int  # an address; for a local, an offset in its frame; for shared memory, an index in a layout
    size: int
    owner: int
    site: int  # the instruction that allocated it
    freed_at: int
    # For a launch's arguments, the next launch of its train. For device memory, the last solitary operation
    # that could write it. Once it is freed, the next id that was.
    link: int


class Flag(IntFlag):
    LIBRARY = auto()  # of a function that the user did not write
    VOLATILE = auto()
    BLOCK_REACH = auto()
    WIDE = auto()  # its value has 64 bits
    VECTOR = auto()
    NUMBER = auto()  # a load whose value is only computed with, so that every byte of it matters
    DIVIDES = auto()
    TOLERANT = auto()
    PROBE = auto()
    RETURN = auto()
    LAUNCH = auto()  # the service behind the host's `<<<...>>>`


class Index(IntEnum):
    """How an access reads its index."""

    NONE = 0
    SIGNED = auto()
    UNSIGNED = auto()
    WIDE = auto()


HINDERED = 1 << 56  # more time than any run has left


class Code(Record):
    """One instruction. An operand is its row's offset in the frame, or a constant row's address negated."""

    opcode: int  # `TRAPPED` while it has traps or is counted
    d: int
    a: int
    b: int
    c: int
    flags: int
    scale: int
    offset: int
    index: int
    size: int  # of all that it accesses
    count: int
    table: int  # `count` of something: operands, cases
    real_opcode: int
    traps: int
    access: int  # the kind of access that it makes, if any
    update: int  # an atomic's
    far_index: int  # the bits that no small index has

    heat: int  # how many samples fell here
    repeats: int  # as in `Controls`, when a whole warp last made the access and it was not yet compiled
    follows: int
    alone: int  # whether one lane has made it since
    predecessor: int  # the operation whose cells this access last met; see `forgetting.py`
    predecessor_at: int  # `Controls.remappings` at that time, plus 1
    segment: int  # the instruction from which compiled code runs through this one
    compiled: int  # on that first instruction, the address of the native code
    hindrance: int  # and `HINDERED` for each instruction of the segment that has traps


class Routine(Record):
    """A function."""

    entry: int
    signature: int
    on_device: int
    frame_bytes: int
    stack_bytes: int
    cost: int  # against the stack's limit
    bystanders: int  # a bit for each row that cannot decide whether its loops end
    local_count: int
    local_table: int  # a row and a pointer for each local in memory


class State(IntEnum):
    READY = 0
    YIELDED = auto()
    AT_BARRIER = auto()
    AT_COLLECTIVE = auto()


class Group(Record):
    """Lanes of a warp that have one call stack and one pc."""

    pc: int
    mask: int
    state: int
    frame: int
    depth: int
    context: int  # a hash of the call stack
    stack_top: int
    stack_spent: int
    bystanders: int  # of its function


class Watched(Record):
    """Something that the hang detector watches."""

    quiet_since: int  # `Core.changes` at the last look
    quiet_looks: int
    fingerprint: int
    asleep: int  # it would only repeat itself until memory changes


class Warp(Watched):
    """Its groups follow it; the first is the one that runs."""

    block: int
    index: int
    live: int
    ready: int
    group_count: int
    rejoin: int  # the pc at which another group may have to run
    registers: int
    registers_top: int
    registers_end: int
    stack: int
    stack_bytes: int  # for each lane
    stack_limit: int

    polled: int
    changes_at_poll: int
    impatience: int
    forced_yields: int
    missed_barrier: int  # lanes that were left out of one
    missed_at: int

    epoch: int  # counts barriers and warp syncs
    sync_mask: int  # of the latest warp sync
    sync_time: int
    order: int  # see `order.py`


class Solitude(IntEnum):
    """Of a launch, where nothing outside it can race with it."""

    NONE = 0
    KNOWN_TARGETS = auto()  # and the allocations that it can write are marked, so other reads need no cells
    ONE_THREAD = auto()


class Block(Watched):
    launch: int
    next: int
    linear: int
    x: int
    y: int
    z: int
    sm: int
    storage: int  # its warps first; 0 until it first runs
    started: int  # when it got that
    shared: int
    cursor: int  # the warp that last had a turn
    spinning: int  # turns in a row that ended in a fruitless poll

    live: int  # threads
    arrived: int
    votes: int
    barriers_opened: int
    barrier_pc: int
    barrier_context: int
    barrier_site: int
    barrier_thread: int

    serial: int
    operation: int
    exact: int  # its accesses are remembered one by one, not summarised
    solitude: int
    barrier_epoch: int
    barrier_time: int
    knowledge: int  # see `order.py`
    block_release: int
    device_release: int
    learning: int


class Launch(Record):
    next: int
    number: int
    leader: int  # the number of the first launch of its train
    shape: int  # by which Python knows what was asked for
    routine: int
    arguments: int
    site: int
    operation: int
    grid_x: int
    grid_y: int
    grid_z: int
    block_x: int
    block_y: int
    block_z: int
    per_block_x: int  # see `arithmetic.reciprocal`
    per_block_y: int
    blocks: int
    threads: int
    warps: int
    registers_per_thread: int

    placed: int
    retired: int
    stride: int  # the n-th block to be placed is (first + n * stride) mod blocks
    next_linear: int
    blocks_per_sm: int
    sm_registers: int  # what a block takes from its SM
    sm_shared: int
    residents: int  # a count for each SM

    targets: int  # a table of offsets: the arguments that it may write through
    target_count: int  # -1 if they are unknown
    shared_layout: int  # an offset and a size for each shared array
    shared_arrays: int
    shared_bytes: int
    dynamic_shared: int
    storage_bytes: int
    warp_bytes: int
    register_bytes: int
    stack_bytes: int
    stack_limit: int
    exact: int


class Sm(Record):
    """What is in use."""

    blocks: int
    warps: int
    registers: int
    shared: int


class Kind(IntFlag):
    """Of an access."""

    READ = auto()
    ATOMIC = auto()
    WRITE = auto()
    POLL = auto()  # a volatile read
    BLOCK_ATOMIC = auto()
    SIGNAL = auto()  # a volatile store after a fence


class Distance(IntEnum):
    """Between the two parties of a race."""

    LANES = 0
    WARPS = auto()
    BLOCKS = auto()
    OPERATIONS = auto()


class FaultRecord(Record):
    """The first occurrence of a fault, and how many there were."""

    kind: int
    site: int  # the user's instruction
    key: int  # stands for the object
    count: int
    pc: int
    time: int
    launch: int  # a number; -1 on the host
    block: int
    thread: int
    operation: int
    pointer: int  # for an uninitialised value, its origin
    data: int  # the arena address
    size: int
    access: int

    distance: int
    other_site: int  # 0 if it takes a replay to find
    other_time: int
    other_operation: int
    other_block: int
    other_thread: int
    other_access: int


class Operation(Record):
    """Something that a stream does, or the host between two enqueueings. Its vector clock follows it."""

    strand: int
    tick: int
    clock_size: int
    site: int
    launch: int  # a number; -1 for anything else
    finished: int
    next_in_strand: int
    train_end: int  # of a launch with followers, the last one's operation
    next_started: int
    previous_started: int
    first_serial: int  # each of its blocks has one
    serials: int
    start_time: int
