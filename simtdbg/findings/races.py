"""Explains a race, and finds its earlier access where the race checker kept only a summary of it."""

import math
from dataclasses import replace

from simtdbg.engine import (
    READS,
    WRITES,
    Distance,
    Fault,
    FaultKind,
    Kind,
    Machine,
    OtherAccess,
    conflicting_kinds,
    coordinates,
    numbers_of,
    thread_id_from,
)
from simtdbg.findings.loops import missing_barrier
from simtdbg.findings.memory import role_of, verb_of
from simtdbg.findings.model import Finding
from simtdbg.findings.names import element_name
from simtdbg.findings.sites import CONDITIONAL_NODE, kernel_of, places_of, sites_of, span_at, who
from simtdbg.findings.threads import in_one_sentence

_MAPPING_CALLS = ("cuMemSetAccess", "cuMemUnmap")
_CALLBACK_CALLS = frozenset({"cudaLaunchHostFunc", "cudaStreamAddCallback", "cudaGraphAddHostNode"})
_ALLOCATION_CALLS = frozenset({"cudaMallocAsync", "cudaMallocFromPoolAsync"})


def needs_search(fault: Fault) -> bool:
    return fault.other_access is not None and not fault.other_access.site


def is_by_design(machine: Machine, fault: Fault) -> bool:
    """Returns whether a race is the one that `thrust::unique` has in place.

    Each block reads the last element of the block before. That one stores there only the value that it had.
    """
    other = fault.other_access
    if fault.kind is not FaultKind.RACE or not other or other.distance is not Distance.BLOCKS:
        return False
    (launch, own, _), (_, theirs, _) = numbers_of(fault.thread_id), numbers_of(other.thread_id)
    kernel = machine.launches.requests[launch].kernel.function
    reader, writer = (own, theirs) if fault.access == Kind.READ else (theirs, own)
    is_unique = kernel.library and kernel.name.endswith(("::UniqueAgent", "::DeviceUniqueByKeySweepKernel"))
    return is_unique and Kind.READ in (fault.access, other.access) and reader == writer + 1


class RivalSearch:
    """Finds a race's earlier access with a watchpoint.

    Go back to `start`, call `begin`, replay until `end`, and call `finish`.
    """

    def __init__(self, machine: Machine, fault: Fault) -> None:
        assert fault.other_access
        self._machine = machine
        self._fault = fault
        self._other_access = fault.other_access
        self.start = fault.other_access.time
        self.end = fault.time + 1  # lanes of one instruction can race with each other
        self._threads = (
            math.prod(machine.launches.requests[fault.thread_id.launch].block)
            if fault.thread_id.launch is not None
            else 1
        )

    def begin(self) -> None:
        """Watches the byte for conflicting accesses by the threads that the race checker's summary allows."""
        fault, distance, width = self._fault, self._other_access.distance, self._machine.device.warp_size
        kinds = conflicting_kinds(fault.access)
        if distance is Distance.HOST_THREADS:
            kinds = WRITES if fault.access == Kind.READ else READS | WRITES
        self._trap = trap = self._machine.traps.watch(fault.data, 1, int(kinds))
        trap.silent, trap.any_launch, trap.launch = True, False, numbers_of(self._other_access.thread_id)[0]
        if distance is Distance.OPERATIONS:
            return
        _, block, thread = numbers_of(fault.thread_id)
        if distance is Distance.HOST_THREADS:
            trap.block, trap.skip_first, trap.skip_end = (
                numbers_of(self._other_access.thread_id)[1],
                block,
                block + 1,
            )
            return
        size = {Distance.LANES: 1, Distance.WARPS: width, Distance.BLOCKS: self._threads}[distance]
        trap.skip_first = block * self._threads + thread // size * size
        trap.skip_end = trap.skip_first + size
        if distance is not Distance.BLOCKS:
            trap.block = block
        if distance is Distance.LANES:
            trap.warp = thread // width

    def finish(self) -> Fault:
        trap = self._trap
        self._machine.traps.remove(trap)
        if not trap.hits:
            return self._fault
        thread_id = thread_id_from(trap.last_launch, trap.last_block, trap.last_thread)
        other_access = replace(
            self._other_access,
            thread_id=thread_id,
            site=trap.last_pc,
            time=trap.last_time,
            access=trap.last_kind,
        )
        return replace(self._fault, other_access=other_access)


def _in_one_cluster(machine: Machine, fault: Fault, other_access: OtherAccess) -> bool:
    launch, own, _ = numbers_of(fault.thread_id)
    request = machine.launches.requests[launch]
    places = (coordinates(each, request.grid) for each in (own, numbers_of(other_access.thread_id)[1]))
    return all(
        a // size == b // size for a, b, size in zip(*places, request.cluster or (1, 1, 1), strict=True)
    )


def _between_launches(machine: Machine, fault: Fault, other_access: OtherAccess) -> tuple[str, str] | None:
    """Returns a reason and a fix if the two kernels are on different devices, or one is a
    dependent launch.
    """
    if fault.thread_id.launch is None or other_access.thread_id.launch is None:
        return None
    own, other = (
        machine.launches.requests[each] for each in (fault.thread_id.launch, other_access.thread_id.launch)
    )
    if own.gpu != other.gpu:
        where = f"They run on devices {own.gpu} and {other.gpu}"
        if role_of(fault.access) == role_of(other_access.access) == "atomic":
            return (
                f"{where}, and an atomic covers only its own device.",
                "Try atomicAdd_system() and its kin.",
            )
        fix = "Try cudaEventRecord() and cudaStreamWaitEvent(); or __threadfence_system() before a flag."
        return f"{where}, and nothing orders the two.", fix
    if own.programmatic:
        reason = f"{own.kernel.function.name} is a programmatic dependent launch, so it may start early."
        return reason, "Try cudaGridDependencySynchronize() before this access, and before any trigger."
    return None


def _graph_of(machine: Machine, access: Fault | OtherAccess) -> int:
    """Returns the executable graph of which a node made an access, or 0."""
    if access.thread_id.launch is None:
        return machine.work.graphs.get(access.site, 0)
    return machine.launches.requests[access.thread_id.launch].graph


def _reason_and_fix(
    machine: Machine, fault: Fault, other_access: OtherAccess, same_line: bool
) -> tuple[str, str]:
    sides = ((fault.thread_id, fault.label), (other_access.thread_id, other_access.label))
    if all(thread_id.launch is None and not label for thread_id, label in sides):
        reason = "No lock, join or atomic orders the two threads."
        if not _CALLBACK_CALLS.isdisjoint(machine.work.labels.values()):
            reason += " A stream's callback runs on a thread of its own."
            return reason, "Try cudaStreamSynchronize() before touching a callback's data, or a mutex."
        return (
            reason,
            "Try one mutex around both, or std::atomic; in OpenMP, `private`, `reduction` or `atomic`.",
        )
    if other_access.distance is Distance.OPERATIONS:
        if any(label in _ALLOCATION_CALLS for _, label in sides):
            reason = "Stream-ordered memory exists only for the work that follows its allocation."
            return (
                reason,
                "Try the same stream, or cudaEventRecord() after the allocation and cudaStreamWaitEvent().",
            )
        if any(label in _MAPPING_CALLS for _, label in sides):
            reason = "A change to a mapping counts as a write, and does not wait for the device."
            return (
                reason,
                "Try cuMemSetAccess() before the launch, and a synchronisation before cuMemUnmap().",
            )
        if any(label == CONDITIONAL_NODE for _, label in sides):
            reason = "No path of the graph's edges orders the kernel and the conditional node."
            return reason, "Try making the kernel's node one of the conditional node's dependencies."
        if any(thread_id.launch is None and not label for thread_id, label in sides):
            reason = "The host has not waited for that work: launches and asynchronous copies return at once."
            if machine.settings.gpus > 1:
                reason += " cudaDeviceSynchronize() waits only for the current device."
            return reason, "Try cudaDeviceSynchronize() or cudaStreamSynchronize() before the host's access."
        if special := _between_launches(machine, fault, other_access):
            return special
        graph = _graph_of(machine, fault)
        if graph and graph == _graph_of(machine, other_access):
            return (
                "They are nodes of one graph, and no path of its edges orders the two.",
                "Try cudaGraphAddDependencies(); in a capture, cudaEventRecord() and cudaStreamWaitEvent().",
            )
        reason = "They are in different streams, and nothing orders the two."
        return reason, "Try one stream for both, or cudaEventRecord() and cudaStreamWaitEvent()."
    if fault.operands[1]:
        reason = "The write is a bulk copy that has not been waited for. A barrier does not complete it."
        return reason, "Try cp.async.bulk.wait_group, without .read, in the thread that started it."
    combine = "If they are meant to combine their values, use an atomic such as atomicAdd()."
    if other_access.distance is Distance.BLOCKS and _in_one_cluster(machine, fault, other_access):
        return "No barrier of their cluster separates them.", "Try cluster.sync() between the two."
    if other_access.distance is Distance.BLOCKS:
        if role_of(fault.access) == role_of(other_access.access) == "atomic":
            return "The scope of one atomic does not cover the other's block.", "Try a wider scope."
        fix = combine if same_line else "Try two launches or two arrays; or __threadfence() before a flag."
        return "Blocks run in any order, and no barrier spans them.", fix
    if gap := missing_barrier(machine, fault.site, other_access.site):
        return (
            f"They are in different iterations of the loop, and the barrier at line {gap.present}"
            " separates them only within one.",
            f"Try a second __syncthreads() at the end of the loop's body, after line {gap.after}.",
        )
    place = "between reading and writing here, or after this line" if same_line else "between the two"
    both_write = role_of(fault.access) == role_of(other_access.access) == "write"
    if other_access.distance is Distance.WARPS:
        return (
            "No barrier separates them.",
            combine if both_write and same_line else f"Try __syncthreads() {place}.",
        )
    if fault.time == other_access.time:
        return "Both lanes store in one instruction, and only one value survives.", combine
    if machine.device.independent_threads:
        return (
            f"On {machine.device.id} the lanes of a warp need not keep in step.",
            f"Try __syncwarp() {place}; or __syncthreads(), if other warps use this data too.",
        )
    return (
        "They are on different sides of a branch, which run in either order.",
        "Try moving one out of the branch.",
    )


def _place_of(fault: Fault) -> str:
    return (
        ""
        if fault.region is None or fault.region.rank is None
        else f" in the block of rank {fault.region.rank}"
    )


def race(machine: Machine, fault: Fault) -> Finding:
    other_access = fault.other_access
    if other_access is None:  # an asynchronous read has seen its memory change
        return in_one_sentence(machine, fault)
    assert fault.region
    name = element_name(machine, fault.region, fault.size or 1, fault.thread_id.launch)
    one, other = (
        who(machine, fault.thread_id, fault.label),
        who(machine, other_access.thread_id, other_access.label),
    )
    if other_access.distance is Distance.OPERATIONS:
        one += f" in {kernel_of(machine, fault.thread_id)}" if fault.thread_id.launch is not None else ""
        other += (
            f" in {kernel_of(machine, other_access.thread_id)}"
            if other_access.thread_id.launch is not None
            else ""
        )
    their_verb = verb_of(other_access.access) if other_access.access else "accesses"
    their_verb = "allocates" if other_access.label in _ALLOCATION_CALLS else their_verb
    own_verb = "allocates" if fault.label in _ALLOCATION_CALLS else verb_of(fault.access)
    if not other_access.site:
        other = "another thread"
    sites = sites_of(machine, fault.site, role_of(fault.access), fault.thread_id, fault.time, name)
    role = role_of(other_access.access) if other_access.access else "access"
    sites += sites_of(
        machine,
        other_access.site,
        role,
        other_access.thread_id,
        other_access.time,
        name,
        f"{other} {their_verb} it here",
    )
    reason, fix = _reason_and_fix(
        machine, fault, other_access, len({site.line for site in sites}) < len(sites)
    )
    message = f"race on {name}{_place_of(fault)}: {one} {own_verb} it, and {other} {their_verb} it"
    return Finding(fault, message, sites, details=[reason], fix=fix)


def missing_acquire(machine: Machine, fault: Fault) -> Finding:
    """Explains a race that a fence after reading a flag would prevent."""
    finding = race(machine, fault)
    assert fault.other_access
    flag = span_at(machine, fault.operands[0])
    finding.sites += places_of(flag, "flag", "the flag or lock is read here")
    finding.details = [
        "The other thread has a fence before it sets the flag, but no fence follows the read of the flag.",
        "So the compiler may move this access before that read, and a GPU may use a stale cache line.",
    ]
    fence = "__threadfence_block()" if fault.other_access.distance < Distance.BLOCKS else "__threadfence()"
    finding.fix = (
        f"Try {fence} after {f'line {flag.line}' if flag else 'reading the flag'}, or an acquiring atomic."
    )
    return finding
