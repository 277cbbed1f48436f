"""`who`: the last write to a value, followed back through copies."""

from dataclasses import dataclass, replace

from simtdbg.debugger.backward import last_hits
from simtdbg.debugger.reports import source_line
from simtdbg.debugger.session import Bookmark, Session
from simtdbg.debugger.targets import InMemory, InRegisters, Target, in_memory
from simtdbg.debugger.threads import Focus, party_of
from simtdbg.debugger.values import Value
from simtdbg.debugger.wires import Hit, Wires
from simtdbg.engine import WRITES
from simtdbg.findings.parties import kernel_of, who
from simtdbg.ir.code import Access, Call, Function, Intrinsic, Undefine
from simtdbg.ir.intrinsics import Builtin

MOST_COPIES = 8


@dataclass(frozen=True)
class Write:
    hit: Hit
    thread: Focus
    source: InMemory | None = None  # where a copy took it from
    on_entry: bool = False  # it is a parameter, which nothing has written since the call


def _last_in_memory(session: Session, target: InMemory, end: int, verify: bool) -> Write | None:
    """Unless told to `verify`, any write to its bytes is taken to be one to this object."""
    floor = 0 if target.in_block is None else session.relay.launch_times.get(target.owner.warp.launch, 0)
    with Wires(session.relay, silent=True) as wires:
        wire = target.lay(wires, WRITES)
        for hit in last_hits(session, wires, end, floor):
            copied_from = 0 if hit.lanes else session.machine.traps.copied_from.get(wire.trap.address, 0)
            if verify:
                session.timeline.seek(hit.time)
            if not verify or target.access_in(hit):
                source = replace(target, address=copied_from, in_block=None) if copied_from else None
                return Write(hit, Focus(hit.warp, hit.lane), source or _source_of_copy(session, target, hit))
    return None


def _source_of_copy(session: Session, target: InMemory, hit: Hit) -> InMemory | None:
    """If a thread wrote all of the target by `memcpy`, or by assigning a large struct."""
    machine = session.machine
    if not hit.lanes or isinstance(session.code.instruction(hit.site), Access):
        return None
    session.timeline.seek(hit.time)
    view = machine.warp(hit.warp)
    assert view
    frame = view.frame
    if not (isinstance(frame.instruction, Intrinsic) and frame.instruction.builtin is Builtin.COPY):
        return None
    to, source, size = (view.values(frame, each).item(hit.lane) for each in frame.instruction.operands)
    offset = target.address - machine.memory.address_of(to, size, view.record, hit.lane)
    region = machine.memory.find(source, view.record)
    if not region or region.read_only or not 0 <= offset <= size - target.type.size:
        return None
    original = in_memory(machine, view, hit.lane, source + offset, target.type)
    return original if original.address > 0 else None


def _last_in_registers(session: Session, target: InRegisters, end: int) -> Write | None:
    """Back to the call of its frame at most, which is what writes a parameter."""
    owner = target.owner
    floor, view = session.relay.launch_times.get(owner.warp.launch, 0), session.machine.warp(owner.warp)
    with Wires(session.relay, silent=True) as wires:
        wire = target.lay(wires, WRITES)
        wires.lay(filter(None, [target.called_at]), owner.warp, deepest=target.depth - 1)
        while hits := last_hits(session, wires, end, floor, view):
            end = hits[0].time
            session.timeline.seek(end)
            for hit in hits:
                if hit.wire is wire and (access := target.access_in(hit)):
                    return Write(access, owner)
                if hit.wire is not wire and hit.lanes >> owner.lane & 1:
                    return Write(hit, owner, on_entry=True) if target.variable.parameter else None
    return None


def _last_write(session: Session, target: Target, end: int, verify: bool) -> Write | None:
    if isinstance(target, InMemory):
        return _last_in_memory(session, target, end, verify)
    return _last_in_registers(session, target, end)


def _in_words(session: Session, write: Write) -> list[str]:
    """By whom, where and when; then the line."""
    machine, hit = session.machine, write.hit
    party = party_of(machine, write.thread)
    kernel = kernel_of(machine, party)
    if not hit.site:
        return [f"before the program began to run, at step {hit.time:,}."]
    function, instruction = machine.linker.places[hit.site]
    line = session.code.line_at(hit.site)
    callee = instruction.operands[0] if isinstance(instruction, Call) else None
    called = callee.name.partition("<")[0] if isinstance(callee, Function) and callee.library else ""
    through = f" through {called}" if called and "__" not in called else ""
    within = f" of {kernel}" if kernel and kernel != function.name else ""
    return [
        f"by {who(machine, party)}{within}{through}, in {function.name} at {line}, step {hit.time:,}.",
        source_line(line),
    ]


def _writes(session: Session, target: Target, value: Value) -> list[tuple[Write, list[str]]]:
    """The last, then for each copy the one before it."""
    found: list[tuple[Write, list[str]]] = []
    end = session.timeline.time
    while len(found) <= MOST_COPIES and (write := _last_write(session, target, end, value.unset)):
        found.append((write, _in_words(session, write)))
        if not write.source or value.unset:
            break
        target, end = write.source, write.hit.time
    return found


def _was_set_by_user(session: Session, target: Target, now: int, since: int) -> bool:
    """Whether one of the user's deeds after the program's last write changed it."""
    timeline = session.timeline
    for time in {deed.time for deed in timeline.moment(now).deeds if deed.time > since}:
        before = timeline.before_deeds(time, target.read)
        if before != target.read():
            return True
    return False


def explain_last_write(session: Session, text: str, shown: str, target: Target, value: Value) -> list[str]:
    """Leaves the bookmarks `write` and, if a copy came after that, `copy`."""
    now = session.timeline.time
    with session.excursion():
        writes = _writes(session, target, value)
        set_by_user = _was_set_by_user(session, target, now, writes[0][0].hit.time if writes else -1)
    if set_by_user:
        return [f"{text} = {shown} was last changed by `set var`."]
    if not writes or isinstance(session.code.linker.places.get(writes[0][0].hit.site, (0, 0))[1], Undefine):
        fact = "is uninitialized" if value.unset else f"still has its first value, {shown}"
        return [f"Nothing has written {text}: it {fact}."]
    lines = []
    for position, (write, (words, *quoted)) in enumerate(writes):
        verb = "copied" if write.source else "passed in" if write.on_entry else "written"
        subject = "The original was" if position else f"{text} = {shown} was last"
        lines += [f"{subject} {verb} {words}", *quoted]
    lines += ["The original was uninitialized too."] * bool(value.unset and writes[0][0].source)
    marks = {"write": writes[-1][0]} | ({"copy": writes[0][0]} if len(writes) > 1 else {})
    session.bookmarks.pop("copy", None)
    for name, write in marks.items():
        session.bookmarks[name] = Bookmark(session.timeline.moment(write.hit.time), write.thread)
    return [*lines, "`goto write` goes there" + ", and `goto copy` to the last copy" * (len(marks) > 1) + "."]
