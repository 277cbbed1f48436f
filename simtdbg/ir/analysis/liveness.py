"""Liveness analysis, and the register allocation that follows from it."""

import heapq

from simtdbg.ir.code import Block, Function
from simtdbg.ir.values import Register


class Liveness:
    """The registers that are live at the edges of each block, for one lane.

    Sets are bit masks, and only registers that outlive a block get a bit.
    """

    def __init__(self, function: Function, temporaries_only: bool = False) -> None:
        bits: dict[Register, int] = {}
        self._in: dict[Block, int] = {}
        writes: dict[Block, set[Register]] = {}
        for block in function.blocks:
            written = writes[block] = set()
            exposed = 0
            for instruction in block.instructions:
                for operand in instruction.operands:
                    if type(operand) is Register and operand not in written:
                        if not (temporaries_only and operand.name):
                            exposed |= 1 << bits.setdefault(operand, len(bits))
                written.update(instruction.results)
            self._in[block] = exposed
        self._registers = list(bits)
        self._out = dict.fromkeys(function.blocks, 0)
        self._solve({block: sum(1 << bits[r] for r in writes[block] if r in bits) for block in writes})

    def _solve(self, killed: dict[Block, int]) -> None:
        sources: dict[Block, list[Block]] = {block: [] for block in killed}
        for block in killed:
            for target in block.terminator.targets:
                sources[target].append(block)
        blocks = list(killed)
        place = {block: -index for index, block in enumerate(blocks)}
        pending = sorted(place.values())  # a heap: the last block first
        queued = set(blocks)
        while pending:
            block = blocks[-heapq.heappop(pending)]
            queued.remove(block)
            live = self._in[block]
            for source in sources[block]:
                if live & ~self._out[source]:
                    self._out[source] |= live
                    self._in[source] |= live & ~killed[source]
                    if source not in queued:
                        queued.add(source)
                        heapq.heappush(pending, place[source])

    def live_in(self, block: Block) -> list[Register]:
        return self._members(self._in[block])

    def live_out(self, block: Block) -> list[Register]:
        return self._members(self._out[block])

    def _members(self, bits: int) -> list[Register]:
        members = []
        while bits:
            top = bits.bit_length() - 1
            members.append(self._registers[top])
            bits ^= 1 << top
        return members[::-1]


def assign_rows(function: Function) -> dict[Register, int]:
    """Gives each register a row of the function's frame.

    Parameters come first, in order. They and named registers have a row each, and temporaries share. Only
    temporaries of one width share, so that a lane's bytes in a row are never another lane's, and a result
    never takes the row of another register of its own instruction.
    """
    own = list(function.parameters)
    own += [piece.register for local in function.locals for piece in local.pieces or ()]
    extents = _extents(function)
    own += [register for register in extents if register.name]
    rows = {register: row for row, register in enumerate(dict.fromkeys(own))}
    row_count = len(rows)
    taken: dict[int, list[tuple[int, int]]] = {4: [], 8: []}  # by width, heaps of (last use, row)
    for register, (first, last) in extents.items():
        if register not in rows:
            heap = taken[register.type.size]
            if heap and heap[0][0] < first:
                rows[register] = heapq.heappop(heap)[1]
            else:
                rows[register] = row_count
                row_count += 1
            heapq.heappush(heap, (last, rows[register]))
    return rows


def _extents(function: Function) -> dict[Register, list[int]]:
    """Returns each register's live interval, in order of their starts."""
    liveness = Liveness(function, temporaries_only=True)
    extents: dict[Register, list[int]] = {}
    position = 0
    for block in function.blocks:
        places = [liveness.live_in(block)]
        places += [
            [*each.results, *(o for o in each.operands if type(o) is Register)] for each in block.instructions
        ]
        places.append(liveness.live_out(block))
        for registers in places:
            position += 1
            for register in registers:
                extents.setdefault(register, [position, position])[1] = position
    return extents
