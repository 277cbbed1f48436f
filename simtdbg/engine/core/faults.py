"""The log of raw faults. Only a fault's first occurrence interrupts the run."""

from simtdbg.engine.core.fault_kinds import REFUSED_ACCESSES
from simtdbg.engine.core.layout import FAULTS, MAX_FAULTS, SPARE_FAULT
from simtdbg.engine.core.pages import touch_range
from simtdbg.engine.core.pointers import allocation_of, id_of, running
from simtdbg.engine.core.records import Block, Code, Core, FaultRecord, Flag, Launch, Pause, Warp
from simtdbg.engine.core.rows import read_lane
from simtdbg.pynative.subset import Const, count_lanes, fill_bytes, inline, lowest

# A program that goes on after this many bad accesses at one place is probably lost in them.
HOPELESS = 1 << 26


@inline
def pause(m: Core, warp: Warp, reason: int) -> None:
    m.pause = reason
    m.paused_warp = warp.address
    m.deadline = 0


def user_site(m: Core, warp: Warp, code: Code, width: Const) -> int:
    """The instruction itself or, inside the library, the user's call that led to it."""
    group = running(m, warp)
    frame = group.frame
    depth = group.depth
    while code.flags & Flag.LIBRARY and depth > 0:
        code = Code.at(m, read_lane(m, frame, lowest(group.mask), 8, width))
        frame -= code.offset
        depth -= 1
    return code.address


def report(m: Core, warp: Warp, code: Code, kind: int, culprits: int, key: int, width: Const) -> FaultRecord:
    """Gives the record to add details to, which after the first occurrence is a spare."""
    spare = FaultRecord.at(m, SPARE_FAULT)
    if m.probing:
        m.probe_failed |= culprits
        m.probe_fault = m.probe_fault if m.probe_fault else kind
        return spare
    site = user_site(m, warp, code, width)
    for number in range(m.fault_count):
        fault = FaultRecord.at(m, FAULTS + number * FaultRecord.SIZE)
        if fault.site == site and fault.kind == kind and fault.key == key and not m.ended:
            fault.count += count_lanes(culprits)
            touch_range(m, fault.address, FaultRecord.SIZE)
            if fault.count > HOPELESS and (REFUSED_ACCESSES >> kind) & 1:
                end_run(m, warp)
            return spare
    if m.fault_count >= MAX_FAULTS and not m.ended:
        return spare
    fault = FaultRecord.at(m, FAULTS + m.fault_count * FaultRecord.SIZE)
    m.fault_count += 1
    fill_bytes(m, fault.address, 0, FaultRecord.SIZE)
    touch_range(m, fault.address, FaultRecord.SIZE)
    block = Block.at(m, warp.block)
    fault.kind = kind
    fault.site = site
    fault.key = key
    fault.count = count_lanes(culprits)
    fault.pc = code.address
    fault.time = m.time
    fault.launch = Launch.at(m, block.launch).number
    fault.block = block.linear
    fault.thread = warp.index * width + lowest(culprits)
    fault.operation = block.operation
    pause(m, warp, Pause.FAULT)
    return fault


def end_run(m: Core, warp: Warp) -> None:
    """Call it before reporting the fault that is the reason."""
    if not m.probing:
        m.ended = 1
        pause(m, warp, Pause.FAULT)


@inline
def object_key(m: Core, pointer: int) -> int:
    """What one line allocates again and again is one object."""
    site = allocation_of(m, pointer).site
    return -site if site else id_of(pointer)
