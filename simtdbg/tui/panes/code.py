"""The Code view: the instructions around the stop and the registers in use, or a VLIW device's bundles."""

from simtdbg.tui.model.state import Pane, Panel, UiState, not_running, scrolled
from simtdbg.tui.panes.lanes import table
from simtdbg.tui.text.rows import Change, Row, Run, one_line, padded, spread, with_action

SLOTS = "xyzwt"
REACH = 150  # rows on either side of the stop
NEXT, WAITING = Run("►", "bold green"), Run("○", "yellow")


def draw(ui: UiState, width: int, height: int) -> Panel:
    model, snapshot = ui.model, ui.snapshot
    if not model.code or not snapshot.frames:
        return Panel([]) if snapshot.frames else not_running(snapshot, width)
    browsing = ui.view.focus is Pane.CODE and ui.view.cursor
    reach = REACH if browsing else height
    listing, anchor = _bundles(ui, width, reach) if model.bundles else _instructions(ui, width, reach)
    note = one_line(snapshot.frames[snapshot.frame].function.name)
    if model.bundles:
        filled, slots = sum(row.filled for row in model.bundles), sum(len(row.slots) for row in model.bundles)
        note = f"{snapshot.device.id}: {filled} of {slots} slots filled ({filled / max(slots, 1):.0%})"
    if browsing:
        return Panel(listing, note, bool(model.bundles), anchor + 1)
    heading, *rows = listing
    variables = {row.name for row in model.variables}
    temporaries = [row for row in model.registers if row.name not in variables]
    registers = table(ui, temporaries, (), width, height // 3)[: height // 3]
    room = max(height - 1 - max(len(registers), height // 4), 1)
    top = scrolled(anchor - room // 3, anchor, room, len(rows))
    return Panel([heading, *rows[top : top + room], *registers], note, bool(model.bundles), anchor + 1 - top)


def _instructions(ui: UiState, width: int, reach: int) -> tuple[list[Row], int]:
    snapshot, code = ui.snapshot, ui.model.code
    upcoming = snapshot.frames[snapshot.frame].instruction
    waiting = {group.instruction for group in snapshot.groups[1:]}
    stop = next((at for at, each in enumerate(code) if each.instruction is upcoming), 0)
    first = max(stop - reach, 0)
    result_width = min(width // 4, 30)
    rows = [spread([], [Run(f"line  {f'lane {snapshot.lane}':{result_width}}", "dim")], width)]
    for each in code[first : stop + reach]:
        is_next = each.instruction is upcoming
        mark = NEXT if is_next else WAITING if each.instruction in waiting else Run(" ")
        in_file = each.line.file is snapshot.line.file
        left = [mark, Run(f"{each.number:4}  ", "dim"), Run(one_line(each.text), "bold" if is_next else "")]
        line = Run(f" {each.line.number if in_file else '':4}  ", "dim")
        row = spread(left, [line, Run(padded(one_line(each.result), result_width), "cyan")], width - 1)
        rows.append(
            [Run(" "), *(with_action(row, Change("source_line", each.line.number)) if in_file else row)]
        )
    return rows, stop - first


def _bundles(ui: UiState, width: int, reach: int) -> tuple[list[Row], int]:
    snapshot, bundles = ui.snapshot, ui.model.bundles
    # A move or an address sum is in no bundle; then the mark goes to the next instruction that is.
    order = {each.instruction: each.number for each in ui.model.code}
    now = order.get(snapshot.frames[snapshot.frame].instruction, 0)
    ahead = ((order.get(each, -1), at) for at, bundle in enumerate(bundles) for each in bundle.instructions)
    stop = min((pair for pair in ahead if pair[0] >= now), default=(0, len(bundles) - 1))[1]
    first = max(stop - reach, 0)
    size = max(min((width - 14) // len(SLOTS), 16), 4)
    rows = [[Run("  line  " + "".join(slot.ljust(size) for slot in SLOTS), "dim")]]
    for at, bundle in enumerate(bundles[first : stop + reach], first):
        span, style = bundle.instructions[0].span, "bold" if at == stop else ""
        row = [
            Run(" "),
            NEXT if at == stop else Run(" "),
            Run(f"{'' if span.file.library else span.line:>4}  ", "dim"),
        ]
        row += [Run(padded(slot or "·", size - 1) + " ", style if slot else "dim") for slot in bundle.slots]
        row.append(Run("".join("■" if slot else "·" for slot in bundle.slots), "green"))
        if not bundle.slots:
            row.append(Run(bundle.remark, style))
        elif width >= 36 + len(SLOTS) * size:
            row.append(Run(f"  {bundle.remark}", "dim"))
        rows.append(row)
    return rows, stop - first
