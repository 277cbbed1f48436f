"""The printf and scanf engines, against the glibc that this process has loaded."""

import ctypes
import platform
import struct

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from simtdbg.base.errors import UnsupportedError
from simtdbg.runtime.libc.formatting import parse_format, render
from simtdbg.runtime.libc.scanning import Reader, parse_real, scan
from simtdbg.runtime.state import OpenFile

pytestmark = pytest.mark.skipif(
    platform.libc_ver()[0] != "glibc" or platform.machine() != "x86_64", reason="needs glibc on x86-64"
)
seeded = settings(max_examples=300, derandomize=True, deadline=None, database=None)

flags = st.text("-+ #0", max_size=3)
widths = st.sampled_from(["", "1", "7", "25"])
precisions = st.sampled_from(["", ".", ".0", ".1", ".4", ".12", ".30"])


def libc():
    return ctypes.CDLL(None)


def printed_by_glibc(format_text, *arguments):
    buffer = ctypes.create_string_buffer(1024)
    length = libc().snprintf(buffer, len(buffer), format_text.encode(), *arguments)
    return buffer.raw[:length]


def printed(format_text, *cells, text=b""):
    cells = [cell % 2**64 for cell in cells]
    return render(parse_format(format_text.encode()), cells, lambda _, most: text[:most], None)


@seeded
@given(
    flags,
    widths,
    precisions,
    st.sampled_from(["hh", "h", "", "l", "ll", "z"]),
    st.sampled_from("diuoxX"),
    st.integers(-(2**63), 2**63 - 1) | st.integers(-2, 300),
)
def test_integers(flag, width, precision, length, conversion, value):
    format_text = f"[%{flag}{width}{precision}{length}{conversion}]"
    assert printed(format_text, value) == printed_by_glibc(format_text, ctypes.c_long(value))


@seeded
@given(flags, widths, precisions, st.sampled_from("eEfFgGaA"), st.floats() | st.floats(-1e4, 1e4, width=16))
def test_reals(flag, width, precision, conversion, value):
    format_text = f"[%{flag}{width}{precision}{conversion}]"
    (cell,) = struct.unpack("Q", struct.pack("d", value))
    assert printed(format_text, cell) == printed_by_glibc(format_text, ctypes.c_double(value))


@seeded
@given(flags, widths, precisions, st.sampled_from("scp%"), st.sampled_from([0, 65, 0x1234]))
def test_strings_characters_and_pointers(flag, width, precision, conversion, value):
    format_text = f"[%{flag}{width}{precision}{conversion}]"
    argument = b"sample text" if value and conversion == "s" else ctypes.c_long(value)
    assert printed(format_text, value, text=b"sample text") == printed_by_glibc(format_text, argument)


@pytest.mark.parametrize(
    ("format_text", "values"),
    [("%*d|%-*d|%.*d", (-6, 1, 4, 2, -1, 0)), ("%2$d %1$x", (255, 7)), ("%y %d", (3,)), ("%'d", (1234567,))],
)
def test_stars_positions_and_unknown_conversions(format_text, values):
    assert printed(format_text, *values) == printed_by_glibc(format_text, *values)


@pytest.mark.parametrize("format_text", ["%ls", "%m", "%2000000000d", "%." + "9" * 5000 + "f"])
def test_refusals(format_text):
    with pytest.raises(UnsupportedError):
        printed(format_text, 1)


FIELDS = "%d %i %u %x %o %hhd %ld %llu %3d %*d %f %lf %4f %s %2s %c %3c %[a-f] %[^,] %[]1-] %n , %% x"
WORDS = "0 12 -7 +3 077 0x1F 4294967297 99999999999999999999 1.5 -.5e3 1e- 0x1.8p1 inf nan abc ] % x , - ."
fields = st.sampled_from([*FIELDS.split(), " "])
words = st.sampled_from([*WORDS.split(), " ", "\n"])


@seeded
@given(st.lists(fields, min_size=1, max_size=4), st.lists(words, max_size=6), st.integers(1, 9))
def test_scanning(format_parts, text_parts, chunk):
    format_text, text = "".join(format_parts).encode(), " ".join(text_parts).encode()
    buffers = [ctypes.create_string_buffer(b"\xee" * 200) for _ in format_parts]
    expected = libc().__isoc99_sscanf(text, format_text, *buffers)

    chunks, stored = iter([text[i : i + chunk] for i in range(0, len(text), chunk)]), []
    assert scan(format_text, Reader(OpenFile(""), lambda: next(chunks, b"")), stored.append) == expected
    stored += [b""] * (len(buffers) - len(stored))
    assert [field.ljust(200, b"\xee") for field in stored] == [buffer.raw[:200] for buffer in buffers]


@seeded
@given(st.from_regex(r" ?[+-]?(0x)?[0-9]{0,25}\.?[0-9]{0,9}([ep][+-]?[0-9]{0,3})?x?", fullmatch=True))
@example("1.00000005960464477539062500000001")  # as a double, exactly between two singles
@example("3.4028235677973366e38")
@example("-INFINITY!")
@example("nan(1)")
def test_strtod(text):
    buffer = ctypes.create_string_buffer(text.encode())
    for size, function, result in ((4, libc().strtof, ctypes.c_float), (8, libc().strtod, ctypes.c_double)):
        function.restype, end = result, ctypes.c_void_p()
        expected = function(buffer, ctypes.byref(end))
        real = parse_real(text.encode(), size)
        assert (repr(real.value), real.length) == (repr(expected), end.value - ctypes.addressof(buffer))
