"""Lets the core answer further calls of `printf` and `scanf` whose formats are literal and fit
their arguments.
"""

from simtdbg.base.errors import SimtdbgError
from simtdbg.engine import Field
from simtdbg.runtime.calls import Call
from simtdbg.runtime.cuda.call_sites import is_result_dropped
from simtdbg.runtime.libc import scanning
from simtdbg.runtime.libc.files import lend_input, write
from simtdbg.runtime.libc.formatting import EXTENDED_BITS, Format, render
from simtdbg.runtime.state import OpenFile

_FIELDS = {
    **{(letter, b""): Field.INT for letter in "du"},
    **{(letter, length): Field.LONG for letter in "du" for length in (b"l", b"ll", b"z")},
    **{(letter, b""): Field.FLOAT for letter in "efg"},
    **{(letter, b"l"): Field.DOUBLE for letter in "efg"},
}


def _is_repeatable(call: Call, format_text: int) -> bool:
    """Returns whether a format cannot change, and whether this place has never been reported for one."""
    if call.machine.linker.sets_rounding:  # a number's digits depend on the mode
        return False
    region, machine = call.machine.memory.find(format_text), call.machine
    is_reported = any(fault.site == call.site for fault, _ in machine.log.entries)
    return machine.calls.is_in_use and region is not None and region.read_only and not is_reported


def cache_print(call: Call, file: OpenFile, format_text: int, parsed: Format) -> None:
    directives = [part for part in parsed.parts if not isinstance(part, bytes)]
    strings = {each.argument for each in directives if each.conversion == "s"}
    is_plain = all(
        each.conversion != "n"
        and each.bits != EXTENDED_BITS
        and (each.conversion == "s") == (each.argument in strings)
        and (each.conversion != "s" or each.precision is None)
        for each in directives
    )
    calls = call.machine.calls
    if not is_plain or call.site in calls.sites_with_results or not _is_repeatable(call, format_text):
        return
    if not is_result_dropped(call):
        calls.sites_with_results.add(call.site)
    else:
        span = call.request.span

        def print_again(cells: list[int], texts: list[bytes]) -> None:
            try:
                write(call, file, render(parsed, cells, lambda place, _: texts[place - 1], call.memory.write))
            except SimtdbgError as error:
                error.span = error.span or span
                raise

        calls.add_print(print_again, [number in strings for number in range(parsed.arguments)])


def _field(directive: scanning.Directive) -> Field | None:
    if directive.pattern is scanning.SPACE:
        return Field.SPACE
    if directive.pattern.pattern == b",?":
        return Field.COMMA
    return (
        _FIELDS.get((directive.conversion, directive.length))
        if directive.stores and not directive.width
        else None
    )


def cache_scan(call: Call, handle: int, format_text: int) -> None:
    fields = [_field(each) for each in scanning.parse_format(call.memory.string(format_text))]
    if all(fields) and _is_repeatable(call, format_text):
        call.machine.calls.add_scan([each for each in fields if each])
    lend_input(call, handle)
