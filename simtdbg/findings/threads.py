"""Explains what one thread or warp did wrong, other than with memory."""

from simtdbg.engine import WORDING, Fault, Machine, numbers_of
from simtdbg.findings.model import Finding
from simtdbg.findings.sites import places_of, sites_of, span_at, who
from simtdbg.ir.code import Intrinsic
from simtdbg.ir.intrinsics import Builtin


def _finding(machine: Machine, fault: Fault, role: str, message: str, fix: str | None = None) -> Finding:
    return Finding(fault, message, sites_of(machine, fault.site, role, fault.thread_id, fault.time), fix=fix)


def barrier_divergence(machine: Machine, fault: Fault) -> Finding:
    other_access = fault.other_access
    assert other_access
    other = who(machine, other_access.thread_id)
    message = f"{who(machine, fault.thread_id)} waits at this barrier, and {other} at another"
    if other_access.site == fault.site:
        message = f"{who(machine, fault.thread_id)} and {other} come to this barrier by different ways"
    fix = "Every thread of a block must reach the same __syncthreads(): move it out of the branch."
    finding = _finding(machine, fault, "barrier", message, fix)
    if other_access.site != fault.site:
        caption = f"{other} waits here"
        finding.sites += sites_of(
            machine, other_access.site, "barrier", other_access.thread_id, other_access.time, None, caption
        )
    return finding


def skipped_barrier(machine: Machine, fault: Fault) -> Finding:
    assert fault.other_access
    message = f"{who(machine, fault.thread_id)} skips a barrier, and then touches shared memory here"
    fix = "Every thread of a block must reach the same __syncthreads(): move it out of the branch."
    finding = _finding(machine, fault, "access", message, fix)
    finding.details = ["On a GPU the barrier opens once that thread has exited, and orders nothing for it."]
    finding.sites += places_of(
        span_at(machine, fault.other_access.site), "barrier", "other threads wait at this barrier"
    )
    return finding


def warp_mask(machine: Machine, fault: Fault) -> Finding:
    subject = who(machine, fault.thread_id)
    if not fault.pointer:
        lane = numbers_of(fault.thread_id)[2] % machine.device.warp_size
        mask = fault.size & (1 << machine.device.warp_size) - 1
        message = f"{subject} is lane {lane}, which the mask {mask:#010x} leaves out"
        return _finding(machine, fault, "call", message, "A mask must name every lane that makes the call.")
    source = machine.linker.places.get(-fault.pointer)
    if source and isinstance(source.instruction, Intrinsic) and source.instruction.builtin is Builtin.MMA:
        message = f"{subject} multiplies matrices without all 32 lanes of its warp"
        return _finding(
            machine,
            fault,
            "call",
            message,
            "Every lane must reach the call, so test only what is the same for the whole warp.",
        )
    message = f"{subject} uses the result of a shuffle from a lane that took no part in it"
    fix = "Let every lane take part, with a neutral value, or leave such results unused."
    finding = _finding(machine, fault, "use", message, fix)
    shuffle = span_at(machine, -fault.pointer)
    if shuffle and finding.sites and shuffle.line != finding.sites[0].line:
        finding.sites += places_of(shuffle, "shuffle", "this is the shuffle")
    return finding


def in_one_sentence(machine: Machine, fault: Fault) -> Finding:
    subject, on_device = who(machine, fault.thread_id), fault.thread_id.launch is not None
    if fault.kind not in WORDING:  # the runtime has put it in words already
        return _finding(
            machine, fault, "call", f"{fault.message} in {subject}" if on_device else fault.message
        )
    role, action, fix = WORDING[fault.kind]
    message = f"{subject} {action.format(size=fault.size, pointer=fault.pointer)}"
    return _finding(machine, fault, role, message, fix if on_device else None)


def bad_format(machine: Machine, fault: Fault) -> Finding:
    where = f"in {who(machine, fault.thread_id)}, " if fault.thread_id.launch is not None else ""
    fix = (
        "Make each conversion match its argument: %d for int, %zu for size_t, %lld for long long, and so on."
    )
    return _finding(machine, fault, "call", where + fault.message, fix if "type '" in fault.message else None)
