"""Launches executable graphs, by putting their nodes into the engine's work graph.

A conditional node is a task that reads its condition when its turn comes, and only then queues a body.
"""

import struct

from simtdbg.engine import FaultKind, WorkId
from simtdbg.runtime.c_types import Handle
from simtdbg.runtime.calls import Call, Context, runtime_call
from simtdbg.runtime.cuda import queues
from simtdbg.runtime.cuda.graphs import building, footprint, records
from simtdbg.runtime.state import Branching, Copy, EventNode, Graph, Nested, Node, Step, Task

CONDITION_BYTES = 4


@runtime_call("cudaGraphUpload")
def upload_graph(call: Call, handle: Handle, stream: Handle) -> None:
    records.find_executable(call.state, handle)
    queues.find_stream(call, stream)


@runtime_call("cudaGraphLaunch")
def launch_graph(call: Call, handle: Handle, stream: Handle) -> None:
    """Queues a graph between two markers in the stream. Only edges order its nodes."""
    state, work = call.state, call.machine.work
    executable, found = records.find_executable(state, handle), queues.find_stream(call, stream)
    if queues.is_captured(call, found):
        records.require_copyable(state, executable.nodes, "launched into a capture")
        child = Nested((records.clone(state, executable.nodes),))
        building.adopt(state, state.captures[found.record].graph, child)
        queues.enqueue(call, found, child, call.site, "a child graph")
        return
    queues.wait_for_room(call)
    footprint.require_freed(state, executable)
    start = work.submit_marker(found.record, [executable.last_launch] if executable.last_launch else [])
    actions = (node.action for node in records.all_nodes(state, executable.nodes))
    if defaults := tuple(
        (each.condition, each.default) for each in actions if isinstance(each, Nested) and each.condition
    ):
        start = queues.submit(call, None, Task(Step(_reset, defaults), call.site), call.request.name, [start])
    end = work.submit_marker(found.record, _submit_nodes(call, handle, executable.nodes, [start]))
    state.executable_graphs[handle] = executable._replace(last_launch=end)
    footprint.count_launch(call, executable, found.record, end)
    queues.run_ready(call)


def _submit_nodes(context: Context, graph: int, nodes: Graph, start: list[WorkId]) -> list[WorkId]:
    """Queues some nodes of an executable graph after some work, and returns what ends it."""
    submitted: dict[int, WorkId] = {}
    for node in nodes:
        submitted[node.handle] = _submit_node(
            context, graph, node, [submitted[each] for each in node.after] or start
        )
    followed = {handle for node in nodes for handle in node.after}
    return [each for handle, each in submitted.items() if handle not in followed] or start


def _submit_node(context: Context, graph: int, node: Node, after: list[WorkId]) -> WorkId:
    work, action = context.machine.work, node.action if node.is_enabled else None
    if isinstance(action, Nested) and not action.condition:
        return work.submit_marker(None, _submit_nodes(context, graph, action.bodies[0], after))
    if isinstance(action, Nested):
        test = queues.submit(context, None, Task(Step(_decide), node.site), node.label, after)
        end = work.submit_marker(None, [test])
        context.state.tasks[test.id] = Task(Step(_decide, (graph, node, end, None)), node.site)
        return end
    if isinstance(action, EventNode) and action.waits:
        return work.submit_event_wait(action.record, after)
    if isinstance(action, EventNode):
        if event := context.state.events.get(action.handle):
            context.state.events[action.handle] = event._replace(capture=None)
        return work.submit_event_record(action.record, after, node.site, node.label)
    task = queues.submit(context, None, Task(action, node.site), node.label, after, graph)
    if isinstance(action, Copy):
        _note_copy(context, task, action)
    return task


def _note_copy(context: Context, task: WorkId, copy: Copy) -> None:
    width, height, depth = copy.extent
    for box, writes in ((copy.source, False), (copy.target, True)):
        for start in (box.pointer + number * box.slice_pitch for number in range(depth)):
            context.machine.memory.note_graph_copy(task, start, writes, width, box.pitch, height)


def _reset(context: Context, task: WorkId, site: int, *defaults: tuple[int, int | None]) -> None:
    """Gives each condition its default. One without any starts each launch with no value."""
    memory = context.machine.memory
    for pointer, default in defaults:
        if default is None:
            memory.map_again(pointer)
        else:
            memory.accessor(task.address, site).write(pointer, struct.pack("I", default))


def _decide(
    context: Context, task: WorkId, site: int, graph: int, node: Node, end: WorkId, launches: int | None
) -> None:
    """Queues the body that a condition chooses, ahead of `end`.

    `launches` is how many had begun when a loop last tested its condition.
    """
    machine, action = context.machine, node.action
    assert isinstance(action, Nested)
    memory = machine.memory.accessor(task.address, site)
    memory.label = node.label
    (value,) = struct.unpack("I", memory.read(action.condition, CONDITION_BYTES))
    chosen = value if action.branching is Branching.SWITCH else int(not value)
    if chosen >= len(action.bodies):
        return
    if launches == len(machine.launches.requests):
        reason = "this while node never ends, since its body runs no kernel that could change its condition"
        machine.report(FaultKind.DEADLOCK, reason, site, fatal=True)
    with machine.work.queuing_on_device():
        last = _submit_nodes(context, graph, action.bodies[chosen], [task])
        if action.branching is Branching.WHILE:
            again = Step(_decide, (graph, node, end, len(machine.launches.requests)))
            last = [queues.submit(context, None, Task(again, site), node.label, last)]
    machine.work.add_edges([each for each in last if each != task], end.address)
