"""A function's control-flow graph: dominators, post-dominators and loops.

Nothing here depends on the order of the blocks, except that the first is the entry.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from simtdbg.ir.code import Block, Function, Return

Edges = Mapping[Block, Sequence[Block]]


@dataclass(frozen=True, eq=False)
class Loop:
    """The cycles through one back edge, which goes from `latch` to `header`."""

    header: Block
    latch: Block
    blocks: frozenset[Block]
    natural: bool  # it can only be entered at its header


def _postorder(root: Block, edges: Edges) -> list[Block]:
    order, seen, stack = [], {root}, [(root, iter(edges[root]))]
    while stack:
        block, rest = stack[-1]
        following = next((each for each in rest if each not in seen), None)
        if following:
            seen.add(following)
            stack.append((following, iter(edges[following])))
        else:
            order.append(block)
            stack.pop()
    return order


def _reach(start: Block, edges: Edges, allowed: Callable[[Block], bool]) -> set[Block]:
    found, waiting = {start}, [start]
    while waiting:
        for each in edges[waiting.pop()]:
            if each not in found and allowed(each):
                found.add(each)
                waiting.append(each)
    return found


class DominatorTree:
    """The dominators of the blocks that a root reaches, by the method of Cooper, Harvey and Kennedy."""

    def __init__(self, root: Block, forwards: Edges, backwards: Edges) -> None:
        order = _postorder(root, forwards)
        self.finish = {block: number for number, block in enumerate(order)}  # in a depth-first search
        self._parents = {root: root}
        changed = True
        while changed:
            changed = False
            for block in reversed(order[:-1]):
                parent = self._common(each for each in backwards[block] if each in self._parents)
                changed |= self._parents.get(block) is not parent
                self._parents[block] = parent

    def _common(self, blocks: Iterable[Block]) -> Block:
        common, *others = blocks
        for other in others:
            while other is not common:
                if self.finish[other] < self.finish[common]:
                    other = self._parents[other]
                else:
                    common = self._parents[common]
        return common

    def immediate(self, block: Block) -> Block | None:
        """Returns a block's immediate dominator, or None for the root or a block out of reach."""
        parent = self._parents.get(block)
        return None if parent is block else parent

    def dominates(self, upper: Block, lower: Block) -> bool:
        """Returns whether every path from the root to `lower` passes through `upper`."""
        return upper in self.finish and lower in self.finish and self._common((upper, lower)) is upper


class ControlFlow:
    """The analyses of one function, each made on demand. An edit to its jumps outdates them."""

    def __init__(self, function: Function) -> None:
        self.blocks = function.blocks
        self.position = {block: number for number, block in enumerate(self.blocks)}
        self.successors = {block: list(dict.fromkeys(block.terminator.targets)) for block in self.blocks}
        self.predecessors: dict[Block, list[Block]] = {block: [] for block in self.blocks}
        for block, targets in self.successors.items():
            for target in targets:
                self.predecessors[target].append(block)

    @cached_property
    def dominators(self) -> DominatorTree:
        return DominatorTree(self.blocks[0], self.successors, self.predecessors)

    @cached_property
    def post_dominators(self) -> DominatorTree | None:
        """The tree whose root is the block that returns. A function that never returns has none."""
        last = next((block for block in self.blocks if isinstance(block.terminator, Return)), None)
        return DominatorTree(last, self.predecessors, self.successors) if last else None

    @cached_property
    def loops(self) -> list[Loop]:
        """A loop for each back edge, by the position of its header, and outer ones first."""
        finish = self.dominators.finish
        found = [
            self._loop(header, latch)
            for latch in finish
            for header in self.successors[latch]
            if finish[header] >= finish[latch]
        ]
        return sorted(
            found,
            key=lambda loop: (self.position[loop.header], -len(loop.blocks), -self.position[loop.latch]),
        )

    def _loop(self, header: Block, latch: Block) -> Loop:
        natural = self.dominators.dominates(header, latch)
        within = self.dominators.finish if natural else _reach(header, self.successors, lambda _: True)
        body = (
            set()
            if latch is header
            else _reach(latch, self.predecessors, lambda each: each is not header and each in within)
        )
        return Loop(header, latch, frozenset({header, *body}), natural)

    @property
    def reducible(self) -> bool:
        return all(loop.natural for loop in self.loops)

    def extent(self, loop: Loop) -> range:
        """Returns the positions from a loop's first block to its last. A `break`'s code lies among them."""
        positions = [self.position[block] for block in loop.blocks]
        return range(min(positions), max(positions) + 1)

    def meeting_point(self, loop: Loop) -> Block | None:
        """Returns the first block that every lane reaches once it has left a loop, if there is one."""
        block: Block | None = loop.header
        while block in loop.blocks:
            block = self.post_dominators.immediate(block) if self.post_dominators else None
        return block
