"""Beginning and ending launches, and the trains that spare a loop of them the cost of the runtime.

A launch joins the one before it when the host has asked nothing else of the runtime in between, and both go
to one stream. The runtime sees such a train as one piece of work. Once it has allowed a launch to join, that
is a form, and more of the same join without asking.
"""

from simtdbg.engine.core.blocks import fill_sms
from simtdbg.engine.core.checkers import hooks
from simtdbg.engine.core.chunks import return_chunk, take_record
from simtdbg.engine.core.faults import user_site
from simtdbg.engine.core.heap import allocate, release
from simtdbg.engine.core.layout import BEGUN, FORMS
from simtdbg.engine.core.pages import touch, touch_range
from simtdbg.engine.core.pointers import allocation_of, resolve
from simtdbg.engine.core.ranges import copy_range
from simtdbg.engine.core.records import Code, Core, Launch, Operation, Owner, Permission, Schedule, Warp
from simtdbg.engine.core.rows import read_either, row_of
from simtdbg.engine.core.strands import MAX_SERIAL, finish, start, submit
from simtdbg.ir.values import Space
from simtdbg.pynative.subset import WORD, Record, copy_bytes, inline, peek, poke

MOST_FOLLOWERS = 1024  # then the host waits, as it does with a real driver
MOST_FORMS = 16
MOST_BEGUN = 4096


class Form(Record):
    """The operands of the service, but for the last, which points to the arguments. A `Launch` follows it."""

    kernel: int
    grid_x: int
    grid_y: int
    grid_z: int
    block_x: int
    block_y: int
    block_z: int
    shared: int
    stream: int

    argument_bytes: int


COMPARED = Form.OFFSETS["argument_bytes"] // WORD


@inline
def form_at(m: Core, number: int) -> Form:
    return Form.at(m, FORMS + number % MOST_FORMS * (Form.SIZE + Launch.SIZE))


@inline
def launch_bytes(m: Core) -> int:
    """With its `residents`."""
    return Launch.SIZE + WORD * m.sm_count


def begin_launch(m: Core, launch: Launch) -> None:
    launch.number = m.launch_count
    m.launch_count += 1
    launch.residents = launch.address + Launch.SIZE
    if launch.operation:
        operation = Operation.at(m, launch.operation)
        start(m, operation, launch.blocks)
        operation.launch = launch.number
    relink(m, 0, launch.address)
    touch_range(m, launch.address, Launch.SIZE)
    fill_sms(m, launch)


def relink(m: Core, old: int, new: int) -> None:
    """In the list of launches."""
    if m.launches == old:
        m.launches = new
        return
    before = Launch.at(m, m.launches)
    while before.next != old:
        before = Launch.at(m, before.next)
    before.next = new
    touch(m, before.address)


@inline
def follower_of(m: Core, launch: Launch) -> int:
    arguments = allocation_of(m, launch.arguments)
    return 0 if arguments.owner == Owner.FREED else arguments.link


def end_launch(m: Core, launch: Launch) -> int:
    """Gives the launch that follows it in its train, or 0."""
    relink(m, launch.address, launch.next)
    m.ended_launch = 0
    if launch.operation:
        finish(m, Operation.at(m, launch.operation))
    hooks.on_launch_end(m)
    follower = follower_of(m, launch)
    if follower:
        Launch.at(m, follower).leader = launch.leader
        m.followers -= 1
    if m.train_tail == launch.arguments:
        m.train_tail = 0
    if launch.leader != launch.number:  # the runtime frees the leader's
        release(m, launch.arguments, launch.site)
    return_chunk(m, launch.address, launch_bytes(m))
    if follower and m.checks:
        hooks.on_progress(m)
    return follower


def pass_on(m: Core) -> None:
    """From the launch that has ended to its follower, unless Python has a part in that."""
    follower = Launch.at(m, follower_of(m, Launch.at(m, m.ended_launch)))
    if not follower.address or m.observed or not m.short_cuts or m.schedule == Schedule.RANDOM:
        return
    if m.begun < MOST_BEGUN and m.next_serial + follower.blocks <= MAX_SERIAL:
        end_launch(m, Launch.at(m, m.ended_launch))
        begin_launch(m, follower)
        poke(m, BEGUN + WORD * m.begun, follower.shape)
        m.begun += 1


def join_train(m: Core, warp: Warp, form: Form, pointer: int) -> bool:
    """Queues a launch whose arguments are at this pointer of the host's."""
    template = Launch.at(m, form.address + Form.SIZE)
    size = form.argument_bytes
    source = resolve(m, warp, 0, pointer, size, Permission.HOST_READ) if size else 1
    launch = Launch.at(m, take_record(m, launch_bytes(m)) if source > 0 else 0)
    if not launch.address:
        return False
    copy_bytes(m, launch.address, template.address, Launch.SIZE)
    launch.arguments = allocate(
        m, max(size, 1), Space.PARAMETER, Permission.DEVICE_READ, Owner.RUNTIME, launch.site
    )
    if not launch.arguments:
        return_chunk(m, launch.address, launch_bytes(m))
        return False
    copy_range(m, allocation_of(m, launch.arguments).data, source, size)
    if m.checks:
        launch.operation = submit(m, m.train_strand, launch.site)
        Operation.at(m, m.train_operation).train_end = launch.operation
        touch(m, m.train_operation + Operation.OFFSETS["train_end"])
    tail = allocation_of(m, m.train_tail)
    tail.link = launch.address
    touch(m, tail.address)
    m.train_tail = launch.arguments
    m.followers += 1
    return True


@inline
def operand(m: Core, code: Code, frame: int, number: int) -> int:
    is_extent = Form.OFFSETS["grid_x"] <= WORD * number <= Form.OFFSETS["block_z"]
    return read_either(m, row_of(frame, peek(m, code.table + WORD * number)), 0, not is_extent, 1)


def join_by_form(m: Core, warp: Warp, code: Code, frame: int) -> bool:
    if not m.train_tail or m.relayed or not m.short_cuts or m.followers >= MOST_FOLLOWERS:
        return False
    site = user_site(m, warp, code, 1)
    for number in range(min(m.forms, MOST_FORMS)):
        form = form_at(m, number)
        alike = Launch.at(m, form.address + Form.SIZE).site == site
        for word in range(COMPARED if alike else 0):
            alike &= peek(m, form.address + WORD * word) == operand(m, code, frame, word)
        if alike:
            return join_train(m, warp, form, operand(m, code, frame, COMPARED))
    return False
