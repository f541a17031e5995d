"""Capturing, shaping, instantiating and launching graphs."""

from collections.abc import Sequence

from engine.runtime.hip.abi import HIP, Refusal, name_in, require
from engine.runtime.hip.calls.table import implements
from engine.runtime.hip.connection import NOWHERE, Pointer, current
from engine.runtime.hip.graphs import ChildGraph, Executable, Graph, Node
from engine.runtime.hip.process import Process
from engine.runtime.hip.streams import Capture, Stream


def nodes_at(process: Process, handles: Pointer, count: int) -> list[Node]:
    return [process.handles.find(Node, handle) for handle in handles.values(count)]


@implements("hipStreamBeginCapture")
def begin_capture(process: Process, stream: Stream, mode: int) -> None:
    is_own = stream is not process.streams.null
    require(is_own, "the null stream cannot be captured", HIP.hipErrorStreamCaptureUnsupported)
    require(name_in("hipStreamCaptureMode", mode), "the mode is unknown")
    require(not stream.capture, "the stream is being captured", HIP.hipErrorIllegalState)
    stream.capture, stream.last_nodes = Capture(stream, mode), []


def _capture_of(stream: Stream) -> Capture:
    if stream.capture is None:
        raise Refusal("the stream is not being captured", HIP.hipErrorIllegalState)
    return stream.capture


@implements("hipStreamEndCapture")
def end_capture(process: Process, stream: Stream, out: Pointer) -> None:
    out.set(0)
    capture = _capture_of(stream)
    require(capture.origin is stream, "another stream began it", HIP.hipErrorStreamCaptureUnmatched)
    may_end = (
        capture.mode == HIP.hipStreamCaptureModeRelaxed or capture.thread == current.caller.thread
    )
    require(may_end, "another thread began it", HIP.hipErrorStreamCaptureWrongThread)
    capture.is_open = False
    joined, loose = _with_ancestors(stream.last_nodes), set()
    for member in process.streams.capturing():
        if member.capture is capture:
            loose |= set(member.last_nodes) - joined
            member.capture, member.last_nodes = None, []
    require(capture.is_valid, "the capture failed", HIP.hipErrorStreamCaptureInvalidated)
    require(not loose, "a stream did not join the first", HIP.hipErrorStreamCaptureUnjoined)
    out.set(process.handles.give(capture.graph))


def _with_ancestors(nodes: Sequence[Node]) -> set[Node]:
    found, waiting = set(nodes), list(nodes)
    while waiting:
        new = set(waiting.pop().after) - found
        found |= new
        waiting += new
    return found


@implements("hipStreamIsCapturing", "hipStreamGetCaptureInfo", "hipStreamGetCaptureInfo_v2")
def capture_info(
    process: Process,
    stream: Stream,
    status: Pointer,
    number: Pointer = NOWHERE,
    graph: Pointer = NOWHERE,
    last: Pointer = NOWHERE,
    count: Pointer = NOWHERE,
) -> None:
    if stream is process.streams.null:
        is_free = all(each.flags & HIP.hipStreamNonBlocking for each in process.streams.capturing())
        require(is_free, "a blocking stream is being captured", HIP.hipErrorStreamCaptureImplicit)
    capture = stream.capture
    if capture is None:
        status.set(HIP.hipStreamCaptureStatusNone)
    elif not capture.is_valid:
        status.set(HIP.hipStreamCaptureStatusInvalidated)
    else:
        status.set(HIP.hipStreamCaptureStatusActive)
        number.set_if_wanted(capture.graph.handle)
        graph.set_if_wanted(process.handles.give(capture.graph))
        count.set_if_wanted(len(stream.last_nodes))
        if last:
            handles = (
                process.handles.give(node).to_bytes(8, "little") for node in stream.last_nodes
            )
            last.set(process.blocks.constant(b"".join(handles)))


@implements("hipStreamUpdateCaptureDependencies")
def update_capture(
    process: Process, stream: Stream, given: Pointer, count: int, flags: int
) -> None:
    capture, nodes = _capture_of(stream), nodes_at(process, given, count)
    require(flags <= HIP.hipStreamSetCaptureDependencies, "the flags are unknown")
    require(all(node.graph is capture.graph for node in nodes), "a node is of another graph")
    stream.last_nodes = list(dict.fromkeys(nodes if flags else stream.last_nodes + nodes))


@implements("hipThreadExchangeStreamCaptureMode")
def exchange_mode(process: Process, mode: Pointer) -> None:
    state, wanted = current.caller.state, mode.get()
    require(name_in("hipStreamCaptureMode", wanted), "the mode is unknown")
    mode.set(state.get("capture mode", HIP.hipStreamCaptureModeGlobal))
    state["capture mode"] = wanted


@implements("hipGraphCreate")
def create(process: Process, out: Pointer, flags: int) -> None:
    require(not flags, "the flags must be 0")
    out.set(process.handles.give(Graph()))


@implements("hipGraphClone")
def clone(process: Process, out: Pointer, graph: Graph) -> None:
    out.set(process.handles.give(graph.clone()))


@implements("hipGraphDestroy")
def destroy(process: Process, graph: Graph) -> None:
    for item in (graph, *graph.nodes):
        process.handles.forget(item)


@implements("hipGraphDestroyNode")
def destroy_node(process: Process, node: Node) -> None:
    node.graph.nodes.remove(node)
    for other in node.graph.nodes:
        other.after = [each for each in other.after if each is not node]
    process.handles.forget(node)


@implements("hipGraphAddDependencies", is_added=True)
@implements("hipGraphRemoveDependencies", is_added=False)
def change_edges(
    process: Process, graph: Graph, firsts: Pointer, seconds: Pointer, count: int, *, is_added: bool
) -> None:
    ends = nodes_at(process, firsts, count), nodes_at(process, seconds, count)
    for first, second in zip(*ends, strict=True):
        require(
            first.graph is graph is second.graph and first is not second,
            "the nodes are one, or of another graph",
        )
        require((first in second.after) != is_added, "the edge is there already, or is not there")
        (second.after.append if is_added else second.after.remove)(first)


def _list(process: Process, count: Pointer, *columns: tuple[Pointer, Sequence[Node]]) -> None:
    """With null arrays, the count alone."""
    length = len(columns[0][1])
    if any(out for out, _ in columns):
        room = count.get()
        length = min(length, room)
        for out, nodes in columns:
            out.set(*map(process.handles.give, nodes[:room]), *[0] * (room - length))
    count.set(length)


@implements("hipGraphGetEdges")
def edges(
    process: Process, graph: Graph, firsts: Pointer, seconds: Pointer, count: Pointer
) -> None:
    pairs = [(first, second) for second in graph.nodes for first in second.after]
    _list(process, count, (firsts, [a for a, _ in pairs]), (seconds, [b for _, b in pairs]))


@implements("hipGraphGetNodes", are_roots=False)
@implements("hipGraphGetRootNodes", are_roots=True)
def nodes(process: Process, graph: Graph, out: Pointer, count: Pointer, *, are_roots: bool) -> None:
    _list(process, count, (out, [node for node in graph.nodes if not (are_roots and node.after)]))


@implements("hipGraphNodeGetDependencies")
def dependencies(process: Process, node: Node, out: Pointer, count: Pointer) -> None:
    _list(process, count, (out, node.after))


@implements("hipGraphNodeGetDependentNodes")
def dependents(process: Process, node: Node, out: Pointer, count: Pointer) -> None:
    _list(process, count, (out, [other for other in node.graph.nodes if node in other.after]))


@implements("hipGraphNodeGetType")
def node_type(process: Process, node: Node, out: Pointer) -> None:
    out.set(node.command.node_type)


@implements("hipGraphNodeFindInClone")
def find_in_clone(process: Process, out: Pointer, node: Node, graph: Graph) -> None:
    require(graph.copies.get(node) in graph.nodes, "the clone has no copy of the node")
    out.set(process.handles.give(graph.copies[node]))


@implements("hipGraphInstantiate", "hipGraphInstantiateWithFlags")
def instantiate(process: Process, out: Pointer, graph: Graph) -> None:
    out.set(process.handles.give(Executable(graph)))


@implements("hipGraphUpload")
def upload(process: Process, executable: Executable, stream: Stream) -> None:
    """A graph is ready once it has been instantiated."""


@implements("hipGraphLaunch")
def launch(process: Process, executable: Executable, stream: Stream) -> None:
    graph = executable.graph
    process.streams.submit(stream, ChildGraph(graph.clone() if stream.capture else graph))


@implements("hipGraphExecUpdate")
def update(
    process: Process, executable: Executable, graph: Graph, culprit: Pointer, result: Pointer
) -> None:
    """Nodes pair up in the order in which they were made."""
    culprit.set(0)
    old, new = executable.graph, graph.clone()
    if _shape(old) != _shape(new):
        problem = HIP.hipGraphExecUpdateErrorTopologyChanged
    elif [n.command.node_type for n in old.nodes] != [n.command.node_type for n in new.nodes]:
        problem = HIP.hipGraphExecUpdateErrorNodeTypeChanged
    else:
        problem = HIP.hipGraphExecUpdateSuccess
    result.set(problem)
    require(not problem, "the graphs differ in shape", HIP.hipErrorGraphExecUpdateFailure)
    for node, replacement in zip(old.nodes, new.nodes, strict=True):
        node.command = replacement.command


def _shape(graph: Graph) -> list[set[int]]:
    places = {node: place for place, node in enumerate(graph.nodes)}
    return [{places[each] for each in node.after} for node in graph.nodes]


@implements("hipGraphExecDestroy")
def destroy_executable(process: Process, executable: Executable) -> None:
    process.handles.forget(executable)


@implements("hipGraphNodeSetEnabled")
def set_enabled(process: Process, executable: Executable, node: Node, is_enabled: int) -> None:
    executable.node_for(node).is_enabled = bool(is_enabled)


@implements("hipGraphNodeGetEnabled")
def get_enabled(process: Process, executable: Executable, node: Node, out: Pointer) -> None:
    out.set(executable.node_for(node).is_enabled)
