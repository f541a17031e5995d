"""Each kind of graph node: adding one, and reading and changing what it does."""

from collections.abc import Callable
from typing import Any

from engine.runtime.hip.abi import HIP, require
from engine.runtime.hip.calls import copies
from engine.runtime.hip.calls.graphs import nodes_at
from engine.runtime.hip.calls.launches import described_launch
from engine.runtime.hip.calls.memory import GraphAllocation, GraphFree
from engine.runtime.hip.calls.table import annotations_of, implements, taking
from engine.runtime.hip.connection import Pointer
from engine.runtime.hip.graphs import ChildGraph, Command, Executable, Graph, Node
from engine.runtime.hip.handles import Handle
from engine.runtime.hip.process import Process
from engine.runtime.hip.streams import Callback, Event, RecordEvent, WaitEvent


def _offer(make: Callable[..., Command], add: str, change: str = "") -> None:
    """`make` turns the last arguments of each function into a command."""
    own = annotations_of(make)

    @implements(f"hipGraphAdd{add}")
    @taking(Pointer, Graph, Pointer, int, *own)
    def add_node(
        process: Process, out: Pointer, graph: Graph, after: Pointer, count: int, *values: Any
    ) -> None:
        out.check()
        out.set(
            process.handles.give(graph.add(make(process, *values), nodes_at(process, after, count)))
        )

    if not change:
        return

    @taking(Node, *own)
    def change_node(process: Process, node: Node, *values: Any) -> None:
        command = make(process, *values)
        require(command.node_type == node.command.node_type, "the node is of another kind")
        node.command = command

    if make is not _child:  # HIP changes a child graph only once it has been instantiated
        implements(f"hipGraph{change}")(change_node)

    @implements(f"hipGraphExec{change}")
    @taking(Executable, Node, *own)
    def change_copy(process: Process, executable: Executable, node: Node, *values: Any) -> None:
        change_node(process, executable.node_for(node), *values)


def _nothing(process: Process) -> Command:
    return Command()


def _callback(process: Process, parameters: Pointer) -> Command:
    given = parameters.get()
    require(given.fn, "the function is null")
    return Callback(given.fn, (given.userData, 0, 0))


def _record(process: Process, event: Event) -> Command:
    return RecordEvent(event)


def _wait(process: Process, event: Event) -> Command:
    return WaitEvent(event)


def _child(process: Process, graph: Graph) -> Command:
    return ChildGraph(graph.clone())


def _allocation(process: Process, parameters: Pointer) -> Command:
    given = parameters.get()
    require(given.bytesize, "the size is 0")
    given.dptr = process.blocks.allocate(given.bytesize).address
    parameters.set(given)
    return GraphAllocation()


def _free(process: Process, address: int) -> Command:
    require(process.blocks.at(address), "the pointer is to no allocation")
    return GraphFree()


_offer(_nothing, "EmptyNode")
_offer(described_launch, "KernelNode", "KernelNodeSetParams")
_offer(copies.box, "MemcpyNode", "MemcpyNodeSetParams")
_offer(copies.linear, "MemcpyNode1D", "MemcpyNodeSetParams1D")
_offer(copies.to_symbol, "MemcpyNodeToSymbol", "MemcpyNodeSetParamsToSymbol")
_offer(copies.from_symbol, "MemcpyNodeFromSymbol", "MemcpyNodeSetParamsFromSymbol")
_offer(copies.described_fill, "MemsetNode", "MemsetNodeSetParams")
_offer(_callback, "HostNode", "HostNodeSetParams")
_offer(_record, "EventRecordNode", "EventRecordNodeSetEvent")
_offer(_wait, "EventWaitNode", "EventWaitNodeSetEvent")
_offer(_child, "ChildGraphNode", "ChildGraphNodeSetParams")
_offer(_allocation, "MemAllocNode")
_offer(_free, "MemFreeNode")


@implements("hipGraphKernelNodeGetParams", kind=HIP.hipGraphNodeTypeKernel)
@implements("hipGraphMemcpyNodeGetParams", kind=HIP.hipGraphNodeTypeMemcpy)
@implements("hipGraphMemsetNodeGetParams", kind=HIP.hipGraphNodeTypeMemset)
@implements("hipGraphHostNodeGetParams", kind=HIP.hipGraphNodeTypeHost)
@implements("hipGraphEventRecordNodeGetEvent", kind=HIP.hipGraphNodeTypeEventRecord)
@implements("hipGraphEventWaitNodeGetEvent", kind=HIP.hipGraphNodeTypeWaitEvent)
@implements("hipGraphChildGraphNodeGetGraph", kind=HIP.hipGraphNodeTypeGraph)
def read_node(process: Process, node: Node, out: Pointer, *, kind: int) -> None:
    require(node.command.node_type == kind, "the node is of another kind")
    value = node.command.parameters()
    out.set(process.handles.give(value) if isinstance(value, Handle) else value)
