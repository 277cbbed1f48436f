"""The records that make up a machine. A field that names another record holds its address, or 0."""

from enum import IntEnum, IntFlag, auto

from simtdbg.engine.core.state.layout import CONFIG, LANE_BYTES, MAX_THREAD_WORDS, WORKER_TO_STATE
from simtdbg.ir.pointers import MAX_CLUSTER_BLOCKS
from simtdbg.pynative.subset import WORD, Area, Fixed, Record, Relative

MOST_ELEMENTS = 16  # of one vector access
SAMPLED_CALLS = 8
RECENT_CLAIMS = 8  # for loads, and as many for stores


class Pause(IntEnum):
    """Why native code returned."""

    NONE = 0
    RUNTIME_CALL = auto()
    FAULT = auto()
    TRAP = auto()
    OUT_OF_MEMORY = auto()
    HOT_CODE = auto()
    SAMPLE = auto()  # a launch has begun that must get its probe before it runs
    WANTS_WORKERS = auto()
    TIME_UP = auto()
    DEADLOCK = auto()
    TASK_READY = auto()  # a launch has ended, and the runtime has work that follows it
    ABORTED = auto()  # a speculative worker has met what only the main one may do


class Shortage(IntEnum):
    """What simtdbg has run out of, where a real machine would not have."""

    NONE = 0
    MEMORY = auto()
    ALLOCATION_IDS = auto()
    THREAD_STACK = auto()


class Reply(IntEnum):
    """What became of the call to the runtime that a warp paused at."""

    NONE = 0
    DONE = auto()
    WAIT = auto()


class SliceEnd(IntEnum):
    """Why a warp's turn has ended."""

    NONE = 0
    YIELDED = auto()
    BARRIER = auto()
    PREEMPTED = auto()


class Pattern(IntEnum):
    """How the lanes' addresses are related. Unless they are `SCATTERED`, they lie in one allocation."""

    SCATTERED = 0
    NEAR = auto()  # and the idle lanes have the address of an active one
    CONTIGUOUS = auto()
    UNIFORM = auto()


class Schedule(IntEnum):
    """The order in which blocks and warps run."""

    FORWARD = 0
    REVERSE = auto()
    RANDOM = auto()


class Config(Record):
    """The settings of a machine, and how its arena is mapped. Checkpoints hold none of it."""

    base: int  # the arena's address in the process
    init_shadow: int  # where the shadow of written bytes starts
    race_shadow: int  # where the race cells start
    pool_mapped: int  # the end of what is mapped for the race checker's nodes
    heap_mapped: int  # and for the heap
    huge_pages: int  # where the part of the heap that has huge pages starts, or 0
    prune_above: int  # past this address in the pool, the race checker prunes what it can
    restart_above: int  # past this serial, they start again as soon as none is live
    last_epoch: int  # a block that reaches it has its epochs renumbered
    first_variable: int  # the lowest allocation id whose record is machine state
    heap_peak: int  # the highest that `heap_top` has ever been

    checks: int
    warp_size: int
    lock_step: int
    schedule: int
    seed: int
    gpus: int
    sm_count: int  # of each
    sm_blocks: int
    sm_warps: int
    sm_registers: int
    sm_shared: int
    fast_paths: int  # whether fast paths are taken; they change nothing but speed

    restores: int  # how often a checkpoint was restored; it outdates what `Code` records remember
    probes: int  # the head of the list of `Probe` records; see `observe/probes.py`
    activities: int  # the profiler's `ActivityLog`, while it listens
    observed: int  # whether Python must hear of each launch as it begins and ends
    intercepted: int  # whether Python must hear of every call to the runtime
    watched: int  # whether Python must hear of what the runtime reads and writes
    runtime_is_idle: int  # see `RuntimeInterface.is_idle`
    cached_calls: int  # how many `CachedCall` records have been made since the cache was emptied
    output_top: int  # the end of the log of output that Python has yet to format
    run_device: int  # the address of that function's machine code, once a kernel has run
    begun: int  # how many launches the core has begun since Python last looked
    armed: int  # whether traps stop the run
    jobs: int  # how many cores may run blocks
    chunk_steps: int  # about how many instructions a speculative worker takes on at once


class MachineState(Record):
    """The state of a machine as a whole, which checkpoints hold."""

    steps: int  # instructions run, by all threads
    host_steps: int  # those of host threads
    ended: int
    exit_status: int
    changes: int  # counts changes of memory; while it stands still, a repeated state repeats for ever
    random: int  # the random schedule's generator, for choices among blocks and host threads

    heap_top: int
    next_id: int
    oldest_freed: int
    newest_freed: int
    freed_count: int
    fault_count: int
    partial_words: int  # the table of words with unwritten bits; see `bit_fields.py`

    main_thread: int  # the head of the list of `HostThread` records, in order of creation
    threads_started: int
    live_threads: int
    waits_begun: int  # numbers the entries of wait queues
    thread_words: int  # how many addresses `THREAD_WORDS` has
    idle_time: int  # nanoseconds that were skipped because every thread was asleep
    host: int  # the warp of the host thread whose turn it is, or was last
    host_waiting: int  # whether no host thread can run until a launch ends
    host_slice_left: int
    overtime: int  # how often the turn has been extended to get out of the library
    on_device: int  # whether the device runs next, and not the host
    host_polls: int  # whether the thread has yielded in a loop that polls
    host_yields: int  # whether the present call to the runtime ends the thread's turn
    slice_left: int  # instructions that the device may run before a host that is not waiting goes on

    launches: int  # the head of the list of those that have begun
    launch_count: int  # ahead of `Launches.requests` by `begun`
    ended_launch: int

    copy_engine: int  # the copy engine: a warp record that stands for a copy in a stream
    thread_slots: int  # the host race checker's table of `SlotHistory` records, once there is a second thread
    slots_used: int
    sync_objects: int  # and its hash table of `SyncObject` records
    threads_concurrent: int  # whether some host thread's accesses may be unordered with another's
    graph_copies: int  # a list of pageable ranges that graphs copy; see `graph_copies.py`
    host_outstanding: int  # whether there is work that the host has not waited for
    oldest_operation: int
    newest_operation: int
    next_serial: int  # a serial names a block, a copy or a period of the host to the race checker
    low_water: int  # accesses with a lower serial are ordered before all that can still happen
    newest_serial_run: int  # the highest serial that has run
    generation: int  # how often the pool has been emptied
    pool_top: int
    free_nodes: int
    free_small_nodes: int
    acquired_clock: int  # the clock of all that threads acquired while several operations were running
    inherited_clock: int  # that clock as of the last launch to end, which later work inherits
    pruned: int  # whether histories were pruned in this generation
    evictions: int  # the tables of pruned accesses, by page of cells; see `evictions.py`
    eviction_page: int  # the page that was looked up last, and its table
    eviction_table: int
    race_limit: int  # the first `RaceLimit` that was reached
    limited_operation: int  # and the operation that reached it
    order_lost: int  # some of what orders accesses did not fit, so no race can be trusted


class DeviceState(Record):
    """The state that the devices share. An `Sm` record for each SM of the first follows it."""

    first_block: int  # the queue of resident blocks; the first is the one that runs
    last_block: int
    block_slice_left: int
    current: int  # the warp whose turn it is
    turn_left: int  # instructions until its next loop ends the turn
    warp_slice_left: int  # and until the turn ends wherever it is; 0 once it has ended
    heap_used: int  # by the `malloc` of kernels
    heap_limit: int


class Worker(Record):
    """The variables of one thread of simtdbg that runs the core. Checkpoints hold none of them.

    Every function of the core gets it as its first parameter, `m`, and reaches the machine through it.
    """

    config = Fixed(Config, CONFIG)
    state = Relative(MachineState, WORKER_TO_STATE)
    device: DeviceState

    shortage: int  # what simtdbg itself has just run out of

    return_at: int  # the nanosecond of real time after which the core returns to Python
    until_look: int  # instructions until it looks at that clock again
    until_sample: int  # instructions until the next sample; see `take_sample`
    samples: int
    samples_passed_on: int  # a speculative worker's, in pauses
    sampled_depth: int  # how many words `sampled` has: the pc, and then the calls that led to it
    sampled_kernel: int  # the descriptor of the kernel that was running, or 0
    sampled_layout: int  # and the `Unit.layout` that would suit

    time: int  # the number of the present step
    origin: int  # the step at which the running block's own clock would have read 0
    limit: int  # the step at which to return
    end: int  # the time that the running warp must not pass
    deadline: int  # the time at which the interpreter hands back to the scheduler, which may be sooner
    turn_end: int  # the time from which a backward branch ends the turn
    slice_end: int  # a `SliceEnd`
    round_end: int  # the time until which compiled code may pass the turn on by itself
    pause: int
    paused_warp: int
    reply: int
    trap_kind: int  # the `Kind` of the access that hit a watchpoint
    taken: int  # the lanes for which the trapped branch's condition is true
    race_checked: int  # the lanes of the current access that the race checker must see
    pattern: int  # the `Pattern` of the current access
    run_start: int  # if they are contiguous or uniform, where the address of lane 0 would be
    to_pointer: int  # unless they are scattered, what turns lane 0's address into its pointer
    stride: int  # and what each further lane's copy of a local adds to its address
    repeats: int  # the lanes whose address is that of the lane before
    follows: int  # and those whose access begins where that lane's ends
    unwritten_lanes: int  # of the current atomic: those whose bytes had no value
    conflict_kind: int  # the `Kind` of the earlier access that `find_conflict` found
    conflict_lane: int
    in_own_memory: int  # whether no other block can reach it, while an exact launch's access is checked
    conflict_observed: int  # whether only an acquire is missing to order that access

    # For compiled code; see `compiled/running.py`.
    retry_at: int  # the time before which only the interpreter runs
    stop: int  # the time after which compiled code stops at a backward branch
    trapped: int  # the parts of the running unit that it must not pass through
    sites: int  # the running unit's table
    inlined: int  # the `InlinedCall` that a suspended warp is in, while a checker looks at it
    suspended: int  # the block that has suspended warps, or 0
    save_areas: int
    undo_log: int
    undo_top: int
    access_log: int
    access_top: int
    first_late_fault: int  # the step after the first new fault that was found only at a safepoint, or 0

    # For running blocks on several cores; see `parallel/`.
    speculating: int  # whether its `state` is a private copy, and all that it does may be undone
    is_helper: int  # whether it runs on another thread than the main worker
    tracked: int  # as in `Batch`
    own_claim: int  # the stamp and the owner of the claims that it makes
    failure: int  # the `Failure` of its present chunk
    journal: int
    journal_top: int
    deferred: int
    deferred_top: int
    claims_made: int
    batch_stamp: int  # of the last batch that it took part in
    recent_claims = Area(2 * RECENT_CLAIMS * 2 * WORD)  # `RecentClaim` records
    evaluating: int  # whether a debugger's expression is running
    evaluation_frame: int
    evaluation_may_write: int
    evaluation_failed: int  # the lanes in which it met a fault
    evaluation_unset: int  # lanes that computed with an uninitialised value
    evaluation_fault: int  # the kind of its first fault

    # Scratch arrays, with a word for each lane. Nothing in them outlives an instruction.
    lane_pointers = Area(LANE_BYTES)
    lane_addresses = Area(LANE_BYTES)
    lane_spaces = Area(LANE_BYTES)
    lane_values = Area(LANE_BYTES)
    lane_origins = Area(LANE_BYTES)
    lane_members = Area(LANE_BYTES)
    lane_opcodes = Area(LANE_BYTES)
    lane_changes = Area(LANE_BYTES)
    lane_offsets = Area(LANE_BYTES)
    lane_sources = Area(LANE_BYTES)
    lane_elements = Area(MOST_ELEMENTS * LANE_BYTES)  # values that compiled code passes to a helper
    sampled = Area(SAMPLED_CALLS * WORD)
    spare_row = Area(3 * LANE_BYTES)
    spare_fault = Area(LANE_BYTES)
    current_access = Area(LANE_BYTES)


class Permission(IntFlag):
    """Who may access an allocation, and how."""

    HOST_READ = auto()
    HOST_WRITE = auto()
    DEVICE_READ = auto()
    DEVICE_WRITE = auto()
    # Device memory with gaps. It has no other bit, so every fast path leaves it to `resolve`. A byte for each
    # of its bytes follows its data, and is 0 in a gap.
    SPARSE = 16
    REPLICATED = 32  # a variable that has a copy on each device, one after another


class Owner(IntEnum):
    """Who may free an allocation."""

    NOBODY = 0
    HOST_HEAP = auto()
    DEVICE_HEAP = auto()
    RUNTIME = auto()
    FREED = auto()


class Allocation(Record):
    """A variable, a function or a block of heap. Pointers find it by its id."""

    permissions: int  # with several devices, `layout.py` describes the higher bits
    space: int
    data: int  # an address; for a local, an offset in its frame; for shared memory, an index in a layout
    size: int
    owner: int
    site: int  # the instruction that allocated it
    freed_at: int
    # For a host variable, whether it is the library's, which keeps it safe from races by itself.
    # For device memory, the last exclusive launch that could write it. Once it is freed, the id freed next.
    link: int


class Flag(IntFlag):
    """The properties of a bytecode instruction."""

    LIBRARY = auto()  # of a function that the user did not write
    INLINED_LIBRARY = auto()
    STRONG = auto()  # a volatile or atomic load or store
    REDUCES = auto()  # an atomic addition whose result is not used, so that it can be made later
    POLLS = auto()  # an atomic update whose result is tested, as a flag's is
    SIGNED = auto()  # an atomic update of a narrow signed integer
    WIDE = auto()  # its value has 64 bits
    VECTOR = auto()
    QUIET = auto()  # an access that cannot race; see `loader/quiet_accesses.py`
    GRID_BARRIER = auto()  # an access or a fence in the library's barrier for a whole grid
    DEFERRED = auto()  # see `races/deferred_accesses.py`
    COPIED = auto()  # a load whose value is only stored again
    DIVIDES = auto()
    TOLERANT = auto()
    EVALUATION = auto()
    RETURN = auto()


class Index(IntEnum):
    """How an access reads its index."""

    NONE = 0
    SIGNED = auto()
    UNSIGNED = auto()
    WIDE = auto()


class Code(Record):
    """One bytecode instruction, with result `d` and operands `a`, `b` and `c`.

    An operand is its row's offset in the frame, or a constant row's address negated.
    """

    opcode: int  # `TRAPPED` while it has traps or attached checks, or is counted
    d: int
    a: int
    b: int
    c: int
    flags: int  # see `Flag`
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
    order: int  # the `MemoryOrder` of an access or a fence
    scope: int  # and its `MemoryScope`
    far_index: int  # the bits that no small index has

    # These six are set only with checks on.
    needed: int  # for a load, a bit for each byte of an element that its every use depends on
    roots: int  # for a call, a table of the `Root` of each argument; see `attached.py`
    checks: int  # its first `AttachedCheck`
    field: int  # for an access to a bit-field, that field's bits in the value
    loop_end: int  # in device code, the last instruction of the outermost loop around it
    may_exit: int  # in device code, whether its function can return from here without passing a barrier

    live: int  # where a group can wait, a table of the rows that can decide whether its loops end
    live_across: int  # and for a call, the same while that runs

    sample_count: int  # how many samples of the pc fell here, or in a call from here
    was_run: int  # for a call, whether the interpreter has made it
    irregular: int  # whether the access has been to a local, or to several allocations at once
    predecessor: int  # the operation whose cells this access last met; see `pruning.py`
    predecessor_at: int  # `Config.restores` at that time, plus 1
    safepoints: int  # a list of the places where compiled code can take over at this instruction


class FunctionDescriptor(Record):
    """What a call needs to know about a function."""

    entry: int
    signature: int
    on_device: int
    frame_bytes: int
    stack_bytes: int
    cost: int  # the bytes that a call counts against the stack limit
    local_count: int
    local_table: int  # a row and a pointer for each local in memory
    finer_granules: int  # for a kernel, by how many bits its conflicts have made claims smaller


class State(IntEnum):
    """Whether a group can run, or what it waits for."""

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


class LivelockState(Record):
    """What the livelock detector keeps about a warp or a block."""

    unchanged_since: int  # `MachineState.changes` at the last sample
    unchanged_samples: int  # samples since memory last changed
    fingerprint: int
    asleep: int  # it would only repeat itself until memory changes


class Warp(LivelockState):
    """A warp, or a host thread's lane. Its groups follow it in memory, and the first one runs."""

    block: int
    index: int
    live: int  # the lanes that have not exited
    ready: int
    group_count: int
    reconverge_pc: int  # the pc at which another group may have to run
    registers: int
    registers_top: int
    registers_end: int
    stack: int
    stack_bytes: int  # for each lane
    stack_limit: int
    first_place: int  # what a pointer to a local calls the bottom of its stack
    place_bits: int  # the logarithm of its frames' alignment

    polled: int  # whether it has made a volatile or atomic read in this iteration of a loop
    changes_at_poll: int
    spin_score: int  # see `loop_back`
    forced_yields: int
    missed_barrier: int  # in lock-step, lanes that were left out of a barrier
    missed_at: int  # that barrier's site
    furthest: int  # the last position at which it has touched shared memory; see `barrier_checker.py`
    furthest_lanes: int
    furthest_site: int
    furthest_time: int
    furthest_after: int  # how many barriers had opened by then
    ended_locals: int  # whether any of its locals has gone out of scope

    turn_length: int

    cluster_phase: int  # of the cluster's barrier, when lanes last arrived there
    cluster_arrived: int  # the lanes that arrived in that phase
    cluster_due: int  # and all that have arrived, but have yet to see the barrier open
    awaited_primary: int  # see `dependent_launches.py`

    epoch: int  # counts barriers and warp syncs
    sync_mask: int  # the lanes of the latest warp sync
    sync_time: int
    fence_time: int  # of its lanes' latest fence or release
    order: int  # its table of clocks; see `thread_order.py`
    safepoint: int  # where it is suspended in compiled code, or 0; see `compiled/switching.py`


class Exclusivity(IntEnum):
    """Whether nothing outside a launch can race with it, and what then follows."""

    NONE = 0
    KNOWN_TARGETS = auto()  # the allocations that it can write are marked, so other reads need no cells
    ONE_THREAD = auto()


class Block(LivelockState):
    """A thread block that is resident on an SM."""

    launch: int
    next: int
    linear: int
    x: int
    y: int
    z: int
    sm: int
    cluster: int  # a block that is a cluster by itself has none until it needs the barrier
    rank: int  # within the cluster
    storage: int  # its warps and then its shared memory; 0 until it first runs
    started: int  # the step at which it first ran
    time: int  # its own clock: the instructions that its warps have run
    random: int  # the random schedule's generator, for choices among its warps
    shared: int
    cursor: int  # the warp that had the last turn
    spinning: int  # turns in a row that ended in a fruitless poll

    live: int  # how many threads have not exited
    arrived: int
    votes: int
    barriers_opened: int
    barriers_diverged: int  # whether its threads have ever waited at different barriers
    barrier_pc: int
    barrier_context: int
    barrier_site: int
    barrier_thread: int
    barrier_position: int
    barrier_end: int  # a thread has skipped the barrier if it got past this position
    exited_at: int  # the highest `Warp.furthest` of threads that have exited since the last barrier
    exited_site: int
    exited_time: int
    exited_warp: int
    exited_lanes: int

    copies: int  # its table of asynchronous copies; see `copy_checker.py`
    copies_in_flight: int  # counting the completed ones that are still in that table
    completed_copies: int  # whether it may have any of those
    generic_writes: int  # its table of stores to shared memory; see `proxy_checker.py`
    aliased_stores: int  # its table of stores; see `alias_checker.py`

    serial: int
    operation: int
    exact: int  # whether its accesses are kept one by one, and not summarised
    exclusivity: int
    barrier_epoch: int
    barrier_time: int
    clock: int  # see `thread_order.py`
    block_release: int
    device_release: int
    observed: int
    observed_nearby: int
    observed_at: int  # the site of the last read that added to a lane's observed clocks
    ordered_tails = Area(16 * WORD)  # a cache of `OrderedTail` records; see `histories.py`
    has_lane_clocks: int  # whether any lane has clocks of its own since the last barrier
    widest_fence: int  # the `Reach` of its fences so far; see `scopes.py`
    awaited_primary: int  # whether a barrier has passed that on to all its threads
    visited: int  # whether another block has accessed its shared memory


class Cluster(Record):
    """Blocks that are resident together, can reach each other's shared memory, and have one barrier."""

    resident: int  # how many of them have not ended
    live: int  # and how many of their threads
    arrived: int  # how many of those are at the barrier
    phase: int  # how often it has opened
    arrivals_clock: int  # what the threads that are at it have released; see `cluster_checker.py`
    opened_clock: int  # and what it carried when it last opened
    members = Area(MAX_CLUSTER_BLOCKS * WORD)  # the block of each rank, or 0 once that has ended


class Blocked(IntEnum):
    """What a host thread waits for."""

    NOTHING = 0
    DEVICE = auto()
    LOCK = auto()
    CONDITION = auto()
    THREAD = auto()  # to end
    BARRIER = auto()
    FUTURE = auto()
    SEMAPHORE = auto()
    TIME = auto()
    LAST = auto()  # the main thread has called `pthread_exit`, and waits for all others to end


class HostThread(Block):
    """A host thread. It is a block of one warp, whose `linear` counts the threads started before it."""

    blocked: int
    in_call: int  # whether its call to the runtime had to wait, and must be made again
    queue: int  # the pointer that names the wait queue that it is on, or has just left
    queued_at: int  # its place in that queue
    wake_at: int  # see `host_clock`
    slot: int  # a small number that no other live thread has
    fence_release: int  # the clock that its relaxed stores release, since its last fence
    fence_acquire: int  # and the clock that its next fence acquires, from its relaxed loads
    rounding: int  # its `Rounding`
    words = Area(WORD * MAX_THREAD_WORDS)  # its values of the `THREAD_WORDS`, while another thread runs


HOST_LAUNCH = -1  # in place of a launch's number, in the records of host threads and the copy engine


class Launch(Record):
    """A kernel's launch that is queued or has begun."""

    next: int
    number: int
    parent: int  # 1 + the number of the launch whose thread made it, or 0
    has_children: int  # whether its kernel can launch others; if so, two markers follow it
    children_done: int
    completion: int
    configuration: int  # the index of its configuration in Python's list
    descriptor: int
    arguments: int
    site: int
    operation: int
    grid_x: int
    grid_y: int
    grid_z: int
    block_x: int
    block_y: int
    block_z: int
    cluster_x: int
    cluster_y: int
    cluster_z: int
    explicit_cluster: int
    cluster_blocks: int
    per_block_x: int  # see `reciprocal`
    per_block_y: int
    layout: int  # see `Unit.layout`
    blocks: int
    threads: int
    warps: int
    registers_per_thread: int

    placed: int
    started: int
    retired: int
    steps: int  # the instructions that the retired blocks ran
    longest_block: int  # and the most that one of them did
    pace: int  # the `Pace` that it is sampled for, or 0; see `schedule/paces.py`
    in_order: int  # whether each block has been placed on its own SM, and none has given way to another
    stride: int  # the n-th block or cluster to be placed is (first + n * stride) mod their number
    next_linear: int
    blocks_per_sm: int
    sm_registers: int  # what a block takes from its SM
    sm_shared: int
    residents: int  # a count for each SM
    gpu: int
    sms: int  # that device's table of `Sm` records
    barred: int  # the domains of memory that it cannot reach

    targets: int  # a table of offsets: the arguments that it may write through
    target_count: int  # -1 if they are unknown
    shared_layout: int  # an offset and a size for each shared array
    shared_arrays: int
    shared_bytes: int
    dynamic_shared: int
    storage_bytes: int
    warp_bytes: int
    exact_warp_bytes: int  # with room for the race checker's table
    register_bytes: int
    stack_bytes: int
    stack_limit: int
    exact: int
    in_phases: int  # whether only grid barriers made it exact; see `grid_phases.py`
    reads_by_proxy: int  # whether checks are on, and its kernel has a `PROXY_READ`
    arrivals: int  # of its blocks at the present grid barrier
    isolated_blocks: int  # whether nothing can order one of its blocks before anything but the launch's end


class Sm(Record):
    """What the resident blocks take from one SM."""

    blocks: int
    warps: int
    registers: int
    shared: int


class Kind(IntFlag):
    """The kind of a memory access."""

    READ = auto()
    ATOMIC = auto()
    WRITE = auto()
    POLL = auto()  # an atomic load, or a volatile one that polls a flag
    BLOCK_ATOMIC = auto()
    SIGNAL = auto()  # a volatile store


class Distance(IntEnum):
    """How far apart the two threads of a race are."""

    LANES = 0
    WARPS = auto()
    BLOCKS = auto()
    OPERATIONS = auto()
    HOST_THREADS = auto()


class FaultRecord(Record):
    """The first occurrence of a fault, and how many there were."""

    kind: int
    site: int  # the user's instruction
    key: int  # stands for the object
    count: int
    pc: int
    time: int
    block_time: int
    launch: int  # a number, or `HOST_LAUNCH`
    block: int
    thread: int
    operation: int
    pointer: int  # for an uninitialised value, its origin
    data: int  # the arena address
    size: int
    access: int
    check: int  # the `AttachedCheck` that failed
    first: int  # two values that the finding shows
    second: int

    distance: int
    other_site: int  # 0 if it takes a replay to find
    other_time: int
    other_operation: int
    other_block: int
    other_thread: int
    other_access: int


class StreamOperation(Record):
    """A node of the work graph: a launch, a copy or an event, or else a period of the host.

    `work/graph.py` has its edges, and `work/stream_clocks.py` its place in the happens-before order.
    """

    id: int
    kind: int  # an `OperationKind`
    site: int
    stream: int
    priority: int  # of several that are ready, the lowest starts first
    launch: int  # its number once it has begun; -1 for anything else
    launch_record: int
    finished: int
    awaited: int  # whether its end wakes the host
    waiting: int  # how many things it waits for
    first_edge: int
    last_edge: int
    next_ready: int

    # For a `TRANSFER`, which moves `length` bytes.
    destination: int
    source: int  # a pointer; or, for a fill, -1 minus the byte
    length: int

    # For the simulated clock; see `work/clock.py`.
    ready_at: int  # the nanosecond at which it was queued, or at which its last predecessor ended
    gpu: int
    route: int  # a `Route`
    size: int  # the bytes that it moves, or a kernel's nanoseconds
    share: int  # how much of its engine it takes, out of `WHOLE`

    # The rest is kept only with checks on.
    previous_active: int
    next_active: int
    is_sink: int
    older_sink: int
    newer_sink: int
    timeline: int  # -1 until it has one
    timeline_record: int
    sequence: int  # its number within its timeline
    clock: int
    submitter: int  # the timeline of the host thread that queued it, or -1
    submitter_sequence: int
    thread_clock: int  # for a launch from a kernel, what the launching thread was ordered after
    thread_clock_generation: int
    primary: int  # the launch that this one may overlap; see `work/overlaps.py`
    early: int  # if so, a record whose clock has only what precedes this one's start
    has_dependent: int  # whether it is some launch's primary
    awaited_primary: int  # whether any of its threads has
    triggered_early: int  # whether one that had not has let the dependent launch start
    host_thread: int  # for a period of the host, its thread's `linear`
    next_started: int
    previous_started: int
    jump: int  # a much earlier one, so that a serial's operation is found in logarithmic time
    jump_length: int
    first_serial: int  # each of its blocks has a serial
    serials: int
    start_time: int
