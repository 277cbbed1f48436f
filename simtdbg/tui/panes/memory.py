"""The next access by bank or by sector, and below it an array."""

from collections import Counter
from itertools import groupby, pairwise

from simtdbg.base.wording import counted
from simtdbg.debugger.snapshot import Request
from simtdbg.debugger.threads import ranges
from simtdbg.devices import accesses
from simtdbg.devices.model import Device
from simtdbg.ir.values import Space
from simtdbg.tui.masks import has, lanes_of
from simtdbg.tui.panes.arrays import array_rows
from simtdbg.tui.rows import Row, Run, Send, flow, leading_to, one_line, paragraph, shorten
from simtdbg.tui.scene import Panel, Scene, not_running

LABEL = 9
MOST_PASSES = 4  # drawn one by one
MOST_LISTED = 4
MOST_SECTOR_ROWS = 4
_IN_SECTORS = (Space.GLOBAL, Space.MANAGED, Space.PINNED)


def draw(scene: Scene, width: int, height: int) -> Panel:
    request = scene.sight.request
    if not scene.snapshot.frames:
        return not_running(scene.snapshot, width)
    rows = (
        []
        if request
        else [[Run(" No access is ahead in this statement." * scene.sight.wanted.memory, "dim")]]
    )
    note = ""
    if request:
        note = (
            f"{request.space.name.lower()} {request.verb}, {shorten(one_line(request.span.text), width - 48)}"
        )
        cost = ""
        if scene.snapshot.focus and request.mask and request.space is Space.SHARED:
            cost, rows = _banks(scene, request, width)
        elif scene.snapshot.focus and request.mask and request.space in _IN_SECTORS:
            cost, rows = _sectors(scene, request, width)
        note += cost and f": {cost}"
        if strays := lanes_of(request.stray):
            fault = f"Out of bounds in lane{'s' * (len(strays) > 1)} {ranges(strays, ',')}: "
            lead = paragraph(f"{fault}{scene.sight.elements[strays[0]]}.", width, "bold red")
            rows[:0] = [leading_to(row, _go(scene, strays)) for row in lead]
    return Panel(rows + array_rows(scene, width, max(height - len(rows), 3)), note, essential=bool(note))


def _go(scene: Scene, lanes: list[int]) -> Send:
    """To the focused lane's successor among them, so that clicking again goes through all."""
    lane = next((lane for lane in lanes if lane > scene.snapshot.lane), lanes[0])
    return Send(f"cuda lane {lane}", f"Lane {lane} touches {scene.sight.elements[lane]}.")


def _banks(scene: Scene, request: Request, width: int) -> tuple[str, list[Row]]:
    device = scene.snapshot.device
    passes = accesses.bank_passes(device, request.addresses, request.mask, request.size)
    cost = accesses.shared_cost(device, request.addresses, request.mask, request.size)
    conflict = cost.actual > cost.ideal
    banks = range(device.shared_memory.banks)
    size = min(max((width - LABEL) // len(banks), 1), 4)
    lane = scene.snapshot.lane if has(request.mask, scene.snapshot.lane) else lanes_of(request.mask)[0]
    chosen = accesses.bank_of(device, request.addresses[lane])
    served = {bank: [lane for each in passes for lane in each.get(bank, ())] for bank in banks}
    turns = Counter(bank for each in passes for bank in each)
    style = "red" if conflict else "green"
    rows = [[Run(" bank".ljust(LABEL - 1), "dim"), *_bank_numbers(banks, chosen, size)]]
    if len(passes) <= MOST_PASSES:
        for number, each in enumerate(passes, 1):
            idle = Run(("·" if number == 1 else "").ljust(size), "dim")
            cells = (
                Run("■".ljust(size), style, _go(scene, each[bank])) if bank in each else idle
                for bank in banks
            )
            rows.append([Run(f" pass {number}".ljust(LABEL), "dim"), *cells])
    else:
        rows += _pass_counts(scene, [(turns[bank], served[bank]) for bank in banks], size, style)
    if conflict:
        worst = max(banks, key=lambda bank: (turns[bank], bank == chosen))
        rows += paragraph(_conflict(scene, request, worst, served[worst]), width)
    verdict = f"{cost.ideal} is ideal" if conflict else "no conflict"
    return f"{cost.actual} pass{'es' * (cost.actual > 1)}, {verdict}", rows


def _bank_numbers(banks: range, chosen: int, size: int) -> Row:
    cells = [" "] * (len(banks) * size + 4)
    for bank in banks[::4]:
        if abs(bank - chosen) * size > 3:
            cells[1 + bank * size : 1 + bank * size + len(str(bank))] = str(bank)
    line, label, at = "".join(cells), f"[{chosen}]", chosen * size
    return [Run(line[:at], "dim"), Run(label, "reverse"), Run(line[at + len(label) :].rstrip(), "dim")]


def _pass_counts(scene: Scene, banks: list[tuple[int, list[int]]], size: int, style: str) -> list[Row]:
    """Counts that would touch their neighbours take turns on two rows."""
    crowded = any(len(str(count)) >= size and after for (count, _), (after, _) in pairwise(banks))
    rows = []
    for turn in range(1 + crowded):
        row = [Run(" passes".ljust(LABEL) if not turn else " " * LABEL, "dim")]
        for bank, (count, lanes) in enumerate(banks):
            if count and bank % (1 + crowded) == turn:
                row.append(Run(str(count).ljust(size), style, _go(scene, lanes)))
            else:
                row.append(Run(("" if count or turn else "·").ljust(size), "dim"))
        rows.append(row)
    return rows


def _conflict(scene: Scene, request: Request, bank: int, lanes: list[int]) -> str:
    listed, more = lanes[:MOST_LISTED], ", …" * (len(lanes) > MOST_LISTED)
    names = [scene.sight.elements[lane] for lane in listed]
    stem = names[0].partition("[")[0]
    elements = ", ".join([names[0], *(name.removeprefix(stem) or name for name in names[1:])])
    sentence = f"Bank {bank} serves lanes {', '.join(map(str, listed))}{more}: {elements}{more}"
    stride = _stride(request)
    return (
        sentence
        + "." * (not more)
        + (f" Stride {counted(stride // accesses.WORD, 'word')}." if stride else "")
    )


def _stride(request: Request) -> int:
    """The bytes from each active lane's address to the next one's, if that is always the same."""
    steps = {
        after - before
        for before, after in pairwise(request.addresses[lane] for lane in lanes_of(request.mask))
    }
    return abs(steps.pop()) if len(steps) == 1 else 0


def _sectors(scene: Scene, request: Request, width: int) -> tuple[str, list[Row]]:
    device = scene.snapshot.device
    moves = accesses.transactions(device, request.addresses, request.mask, request.size)
    cost = accesses.global_cost(device, request.addresses, request.mask, request.size)
    wasteful = cost.actual > cost.ideal
    items: list[Row] = []
    end = None
    for move in moves:
        gap: Row = [Run("… ", "dim")] if end not in (None, move.address) else []
        items.append(gap + _sector(scene, request, move, "red" if wasteful else "green"))
        end = move.address + move.size
    rows = flow(items, width, gap=1)
    if len(rows) > MOST_SECTOR_ROWS:
        rows[MOST_SECTOR_ROWS - 1 :] = [[Run(" … and more", "dim")]]
    lanes = lanes_of(request.mask)
    used = len({request.addresses[lane] for lane in lanes}) * request.size
    moved = sum(move.size for move in moves)
    stride = _stride(request)
    facts = f"From {scene.sight.elements[lanes[0]]}: {used:,} of {moved:,} B used ({used / moved:.0%})."
    facts += f" Stride {stride:,} B." * (stride > request.size)
    verdict = f"{cost.ideal} is ideal" if wasteful else "coalesced"
    return f"{counted(cost.actual, _unit(device))}, {verdict}", rows + paragraph(facts, width)


def _unit(device: Device) -> str:
    rule = device.global_memory
    return "sector" if rule.transaction_bytes == 32 and not rule.in_order else "transaction"


def _sector(scene: Scene, request: Request, move: accesses.Transaction, style: str) -> Row:
    """A cell for each word."""
    users: list[list[int]] = [[] for _ in range(move.size // accesses.WORD)]
    for lane in move.lanes:
        first = (request.addresses[lane] - move.address) // accesses.WORD
        for lanes in users[first : first + max(request.size // accesses.WORD, 1)]:
            lanes.append(lane)
    return [
        Run("■" * len(list(words)), style, _go(scene, lanes)) if lanes else Run("·" * len(list(words)), "dim")
        for lanes, words in groupby(users)
    ]
