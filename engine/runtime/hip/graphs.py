"""Commands, and graphs of them."""

from __future__ import annotations

from collections.abc import Iterable
from graphlib import CycleError, TopologicalSorter
from typing import Any, ClassVar

from engine.runtime.hip.abi import HIP, Refusal, require
from engine.runtime.hip.handles import Handle


class Command:
    """Something that a stream does, and that a graph can do again. This one does nothing."""

    node_type: ClassVar[int] = HIP.hipGraphNodeTypeEmpty

    def run(self, ready_us: float, stream: int) -> float | None:
        """When it ends, or None if it cannot yet."""
        return ready_us

    def parameters(self) -> Any:
        """What a node's GetParams function gives."""
        raise NotImplementedError


class Node(Handle):
    def __init__(self, graph: Graph, command: Command, after: Iterable[Node]) -> None:
        super().__init__()
        self.graph, self.command, self.after = graph, command, list(after)
        self.is_enabled = True


class Graph(Handle):
    def __init__(self) -> None:
        super().__init__()
        self.nodes: list[Node] = []
        self.copies: dict[Node, Node] = {}  # in a clone, its node for each of the original's

    def add(self, command: Command, after: list[Node]) -> Node:
        require(all(node.graph is self for node in after), "a dependency is in another graph")
        require(len(set(after)) == len(after), "a dependency is named twice")
        self.nodes.append(Node(self, command, after))
        return self.nodes[-1]

    def clone(self) -> Graph:
        clone = Graph()
        for node in self.nodes:
            command = node.command
            if isinstance(command, ChildGraph):
                command = ChildGraph(command.graph.clone())
            clone.copies[node] = clone.add(command, [])
        for node, copy in clone.copies.items():
            copy.after = [clone.copies[each] for each in node.after]
            copy.is_enabled = node.is_enabled
        return clone

    def in_order(self) -> list[Node]:
        try:
            return list(TopologicalSorter({n: n.after for n in self.nodes}).static_order())
        except CycleError:
            raise Refusal("the graph has a cycle") from None


class Executable(Handle):
    """An instantiated graph."""

    def __init__(self, original: Graph) -> None:
        super().__init__()
        self.graph = original.clone()
        self.graph.in_order()

    def node_for(self, original: Node) -> Node:
        require(original in self.graph.copies, "the node is not of the instantiated graph")
        return self.graph.copies[original]


class ChildGraph(Command):
    node_type = HIP.hipGraphNodeTypeGraph

    def __init__(self, graph: Graph) -> None:
        self.graph = graph

    def parameters(self) -> Graph:
        return self.graph
