"""The handlers behind the `printf` and `scanf` families, on the host and on the device."""

import errno
from itertools import count

from simtdbg.base.errors import UnsupportedError
from simtdbg.engine import FaultKind
from simtdbg.ir.intrinsics import Rounding
from simtdbg.runtime.c_types import Handle, Pointer, Size
from simtdbg.runtime.calls import Call, runtime_call
from simtdbg.runtime.libc import scanning
from simtdbg.runtime.libc.cached_formats import cache_print, cache_scan
from simtdbg.runtime.libc.files import open_file, reader_of, write
from simtdbg.runtime.libc.format_checks import (
    CELL,
    argument_types,
    check_printed,
    check_scanned,
    packed_arguments,
)
from simtdbg.runtime.libc.formatting import EXTENDED_BITS, Format, parse_format, render
from simtdbg.runtime.libc.scanning import EOF, Reader, parse_real, scan
from simtdbg.runtime.state import OpenFile
from simtdbg.runtime.system.system import check_console_limit


def _arguments(call: Call, pointer: int, first: int, number: int) -> tuple[int, ...]:
    start = pointer + CELL * first
    if call.machine.memory.address_of(start, CELL * number, call.request.record, call.lane) < 0:
        call.fault(FaultKind.FORMAT, f"the format needs {first + number} arguments, and gets fewer")
    return call.load(start, f"{number}Q")


def _rendered(call: Call, parsed: Format, arguments: int) -> bytes:
    cells = list(_arguments(call, arguments, 0, parsed.arguments) if parsed.arguments else ())
    check_printed(call, parsed, argument_types(call, arguments), cells)
    for part in parsed.parts:
        if not isinstance(part, bytes) and part.bits == EXTENDED_BITS and not cells[part.argument] >> 64:
            low, high = call.load(cells[part.argument], "QH")  # a long double is passed by its address
            cells[part.argument] = 1 << EXTENDED_BITS | high << 64 | low
    rounding = Rounding.TO_NEAREST if call.request.on_device else call.machine.threads.current.rounding
    return render(parsed, cells, call.memory.string, call.memory.write, rounding)


@runtime_call("vfprintf")
def print_to_file(call: Call, handle: Handle, format_text: Pointer, arguments: Pointer) -> int:
    file = open_file(call, handle)
    parsed = parse_format(call.memory.string(format_text))
    text = _rendered(call, parsed, arguments)
    cache_print(call, file, format_text, parsed)
    return len(text) if write(call, file, text) else EOF


@runtime_call("vsnprintf")
def print_to_string(call: Call, target: Pointer, room: Size, format_text: Pointer, arguments: Pointer) -> int:
    text = _rendered(call, parse_format(call.memory.string(format_text)), arguments)
    if room:
        call.memory.write(target, text[: room - 1] + b"\0")
    return len(text)


@runtime_call("device_printf", on_device=True)
def print_from_device(call: Call, format_text: Pointer, arguments: Pointer) -> int:
    if not format_text:
        return -1
    parsed = parse_format(call.memory.string(format_text))
    return _queue_output(call, parsed, _rendered(call, parsed, arguments))


@runtime_call("ptx_vprintf", on_device=True)
def print_packed(call: Call, format_text: Pointer, arguments: Pointer) -> int:
    """Does the work of PTX's `vprintf`, whose arguments are each aligned to their own size."""
    if not format_text:
        return -1
    parsed = parse_format(call.memory.string(format_text))
    cells: list[int] = []
    for offset, size in packed_arguments(parsed):
        if call.machine.memory.address_of(arguments + offset, size, call.request.record, call.lane) < 0:
            call.fault(FaultKind.FORMAT, f"the format needs {parsed.arguments} arguments, and gets fewer")
        cells += call.load(arguments + offset, "Q" if size == CELL else "I")
    return _queue_output(call, parsed, render(parsed, cells, call.memory.string, call.memory.write))


def _queue_output(call: Call, parsed: Format, text: bytes) -> int:
    call.state.device_output.append(text)
    call.machine.launches.empty_cache()  # the next launch must show it
    call.state.device_output_bytes += len(text)
    check_console_limit(call.state.device_output_bytes)
    return parsed.arguments


def _require_nearest(call: Call) -> None:
    if call.machine.threads.current.rounding:
        raise UnsupportedError("reading a real number from text in a rounding mode other than FE_TONEAREST")


def _scan(call: Call, reader: Reader, format_text: int, arguments: int) -> int:
    indices = count()

    def store(field: bytes) -> None:
        call.memory.write(_arguments(call, arguments, next(indices), 1)[0], field)

    text = call.memory.string(format_text)
    if any(each.conversion and each.conversion in "aAeEfFgG" for each in scanning.parse_format(text)):
        _require_nearest(call)
    check_scanned(call, text, argument_types(call, arguments))
    return scan(text, reader, store)


@runtime_call("vfscanf")
def scan_file(call: Call, handle: Handle, format_text: Pointer, arguments: Pointer) -> int:
    stored = _scan(call, reader_of(call, handle), format_text, arguments)
    cache_scan(call, handle, format_text)
    return stored


@runtime_call("vsscanf")
def scan_string(call: Call, text: Pointer, format_text: Pointer, arguments: Pointer) -> int:
    return _scan(call, Reader(OpenFile("", buffer=call.memory.string(text)), bytes), format_text, arguments)


@runtime_call("strtod")
def string_to_real(
    call: Call, text: Pointer, length: Size, end: Pointer, size: Size, error: Pointer
) -> float:
    _require_nearest(call)
    real = parse_real(call.memory.read(text, length), size)
    if end:
        call.store(end, "Q", text + real.length)
    if real.out_of_range:
        call.store(error, "i", errno.ERANGE)
    return real.value
