"""The handlers that capture, build, update and launch CUDA graphs."""

from graphlib import CycleError, TopologicalSorter
from itertools import takewhile

from simtdbg.runtime.calls import ApiError, Call, Status, require, require_result, runtime_call
from simtdbg.runtime.cuda import queues
from simtdbg.runtime.state import Capture, Graph, HostCall, Node, State, Stream, Ticket

MAX_BRANCHES = 16  # that run side by side; more share their timelines
TOPOLOGY_CHANGED = 2  # of `cudaGraphExecUpdateResult`


def _find_graph(call: Call, handle: int) -> Graph:
    require(handle in call.state.graphs, "the graph was never created, or is destroyed")
    return call.state.graphs[handle]


def _new_graph(call: Call, graph: Graph) -> int:
    handle = call.state.new_handle()
    call.state.graphs[handle] = graph
    return handle


def _own_nodes(call: Call, graph: Graph, pointer: int, count: int) -> tuple[int, ...]:
    require(count <= len(graph) ** 2, f"the graph cannot have {count} dependencies")
    handles = call.load(pointer, f"{count}Q") if count else ()
    for handle in set(handles):  # most often the newest
        require(any(node.handle == handle for node in reversed(graph)), "a node is not in this graph")
    return handles


def _in_order(graph: Graph) -> Graph:
    nodes = {node.handle: node for node in graph}
    try:
        order = TopologicalSorter({node.handle: node.after for node in graph}).static_order()
        return tuple(nodes[handle] for handle in order)
    except CycleError:
        raise ApiError(Status.INVALID_VALUE, "the graph has a cycle") from None


@runtime_call("cudaStreamBeginCapture")
def begin_capture(call: Call, stream: int) -> None:
    reason = "the default stream cannot be captured"
    require(stream not in queues.LEGACY_HANDLES, reason, Status.STREAM_CAPTURE_UNSUPPORTED)
    timeline = queues.find_stream(call.state, stream).timeline
    require(timeline not in call.state.captures, "the stream is being captured already", Status.ILLEGAL_STATE)
    call.state.captures[timeline] = Capture(_new_graph(call, ()))


@runtime_call("cudaStreamEndCapture")
def end_capture(call: Call, stream: int, result: int) -> None:
    state, timeline = call.state, queues.find_stream(call.state, stream).timeline
    require(timeline in state.captures, "the stream is not being captured", Status.ILLEGAL_STATE)
    handle, frontier, valid = state.captures[timeline]
    state.captures = {other: capture for other, capture in state.captures.items() if capture.graph != handle}
    followed = {*frontier, *(earlier for node in state.graphs[handle] for earlier in node.after)}
    joined = all(node.handle in followed for node in state.graphs[handle])
    call.answer(result, "Q", handle if valid and joined else 0)
    require(valid, "a call failed during the capture", Status.STREAM_CAPTURE_INVALIDATED)
    require(joined, "the stream has not waited for all the captured work", Status.STREAM_CAPTURE_UNJOINED)


@runtime_call("cudaStreamIsCapturing")
def is_capturing(call: Call, stream: int, result: int) -> None:
    call.answer(result, "i", queues.find_stream(call.state, stream).timeline in call.state.captures)


@runtime_call("cudaGraphCreate")
def create_graph(call: Call, result: int) -> None:
    call.answer(result, "Q", _new_graph(call, ()))


@runtime_call("cudaGraphClone", "cudaGraphInstantiate")
def copy_graph(call: Call, result: int, handle: int) -> None:
    call.answer(result, "Q", _new_graph(call, _in_order(_find_graph(call, handle))))


@runtime_call("cudaGraphDestroy", "cudaGraphExecDestroy")
def destroy_graph(call: Call, handle: int) -> None:
    _find_graph(call, handle)
    require(all(handle != capture.graph for capture in call.state.captures.values()), "it is being captured")
    del call.state.graphs[handle]


@runtime_call("cudaGraphExecUpdate")
def update_graph(call: Call, old: int, new: int, result: int) -> None:
    """Replaces the nodes' work. They keep their handles, by which the program may change them later."""
    graph, before = _in_order(_find_graph(call, new)), _find_graph(call, old)
    alike = _shape(graph) == _shape(before)
    call.answer(result, "i", 0 if alike else TOPOLOGY_CHANGED)
    require(alike, "the new graph has other nodes or edges", Status.GRAPH_EXEC_UPDATE_FAILURE)
    call.state.graphs[old] = tuple(
        node._replace(handle=kept.handle, after=kept.after) for node, kept in zip(graph, before, strict=True)
    )


def _shape(graph: Graph) -> list[tuple[type, list[int]]]:
    places = {node.handle: place for place, node in enumerate(graph)}
    return [(type(node.action), [places[earlier] for earlier in node.after]) for node in graph]


@runtime_call("cudaGraphGetNodes")
def get_nodes(call: Call, handle: int, nodes: int, count: int) -> None:
    graph = _find_graph(call, handle)
    require_result(count)
    if nodes:
        graph = graph[: call.load(count, "Q")[0]]
        call.store(nodes, f"{len(graph)}Q", *(node.handle for node in graph))
    call.store(count, "Q", len(graph))


@runtime_call("cudaGraphAddDependencies")
def add_dependencies(call: Call, handle: int, sources: int, targets: int, count: int) -> None:
    graph = _find_graph(call, handle)
    edges = list(zip(*(_own_nodes(call, graph, ends, count) for ends in (sources, targets)), strict=True))
    call.state.graphs[handle] = tuple(
        node._replace(after=(*node.after, *(source for source, target in edges if target == node.handle)))
        for node in graph
    )


@runtime_call("begin_node")
def begin_node(call: Call) -> None:
    """Captures the library's next call, on a private stream, for `add_node` or `replace_node`."""
    begin_capture(call, queues.NODE_HANDLE)


def _end_node(call: Call) -> Node:
    capture = call.state.captures.pop(queues.find_stream(call.state, queues.NODE_HANDLE).timeline)
    nodes = call.state.graphs.pop(capture.graph)
    return nodes[0] if nodes else Node(call.state.new_handle(), None, (), call.site, "an empty node")


@runtime_call("add_node")
def add_node(call: Call, status: int, result: int, handle: int, after: int, count: int) -> int:
    node, graph = _end_node(call), _find_graph(call, handle)
    if status == Status.SUCCESS:
        call.state.graphs[handle] = (*graph, node._replace(after=_own_nodes(call, graph, after, count)))
        call.answer(result, "Q", node.handle)
    return status


@runtime_call("replace_node")
def replace_node(call: Call, status: int, handle: int, replaced: int) -> int:
    new, graph = _end_node(call), _find_graph(call, handle)
    require(any(node.handle == replaced for node in graph), "the node is not in this graph")
    if status == Status.SUCCESS:
        call.state.graphs[handle] = tuple(
            new._replace(handle=replaced, after=node.after) if node.handle == replaced else node
            for node in graph
        )
    return status


@runtime_call("cudaGraphLaunch")
def launch_graph(call: Call, handle: int, stream: int, next_node: int, host_call: int) -> None:
    graph, timeline = _find_graph(call, handle), queues.find_stream(call.state, stream).timeline
    (first,) = call.load(next_node, "i")
    queues.wait_for_room(call.state)
    nodes = tuple(takewhile(lambda node: not isinstance(node.action, HostCall), graph[first:]))
    if timeline in call.state.captures:
        for node in nodes:
            queues.enqueue(call, timeline, node.action, node.site, node.label)
    else:
        _enqueue_branches(call, timeline, nodes)
    end = first + len(nodes)
    if end < len(graph) and isinstance(action := graph[end].action, HostCall):
        call.store(next_node, "i", end + 1)
        call.store(host_call, "2Q", *action)


def _enqueue_branches(call: Call, timeline: int, nodes: Graph) -> None:
    """Queues each node behind one that it depends on, or else in a new branch.

    The stream then joins the branches.
    """
    state = call.state
    before = queues.predecessors(state, timeline)
    tickets: dict[int, Ticket] = {}
    tips: dict[int, int] = {}  # timelines, by the last node in each
    for node in nodes:
        earlier = next((handle for handle in node.after if handle in tips), None)
        own = _branch(state, timeline, len(tips)) if earlier is None else tips.pop(earlier)
        after = [*before, *(tickets[handle] for handle in node.after if handle in tickets)]
        queues.enqueue(call, own, node.action, node.site, node.label, after=after)
        tickets[node.handle], tips[node.handle] = state.timelines[own].last, own
    queues.enqueue(call, timeline, None, call.site, call.request.name, after=[tickets[tip] for tip in tips])


def _branch(state: State, timeline: int, number: int) -> int:
    """Returns the queue of a hidden stream, which is kept for the graphs that one stream launches."""
    handle = -(timeline * MAX_BRANCHES + number % MAX_BRANCHES)
    if handle not in state.streams:
        state.streams[handle] = Stream(queues.new_timeline(state, blocking=False))
    return state.streams[handle].timeline
