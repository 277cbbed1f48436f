"""IR that is written by hand."""

import re

import pytest

from simtdbg.base.errors import CompileError
from simtdbg.base.source import SourceFile
from simtdbg.ir.text.modules import read_text
from tests.ir.listings import rows_of

INSTRUCTIONS = """\
special i, lane
add.wrap.s32 r0, i, -1
mul.rn.ftz.f32 x, 1.5, 2.0
check.index i + 1, 4
check.add.s32 i, 1
lifetime.start &a
undefine &a
st.volatile.local.s32 a[i], r0
ld.acquire.block.v2.s32 b, c, [p + i*4 - 8]
atom.cas.seq_cst.system.u64 old, [p], 1, 2
fence.release.device
async_copy.16 p, p, 16
async_wait 1
call r1, f(p)
lifetime.end &a
return r1""".splitlines()


def read(text):
    return read_text(SourceFile("test.ir", text))


def test_it_reads_what_the_printer_writes():
    module = read("\n".join(["device f(u64 p) -> s32  ; a comment", "local s32 a[4]", *INSTRUCTIONS]))
    assert [re.sub(r"^\d+\* ", "", row) for row in rows_of(module.entry)] == INSTRUCTIONS


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("teleport.s32 a, 1", "test.ir:2:1.*means nothing"),
        ("add.s32 a, 1", "takes 3 values, not 2"),
        ("add.s32 a, b, 1", "'b' means nothing"),
        ("ld.s32 a, p", "not an address"),
        ("jump nowhere", "'nowhere' means nothing"),
        ("add.s32 a, p, 1", "its operands are"),
        ("st.acquire.device.s32 [p], 1", "cannot have the order ACQUIRE"),
        ("fence.relaxed.device", "must acquire or release"),
        ("atom.mul.s32 a, [p], 2", "no atomic update"),
        ("async_copy.12 p, p, 12", "12 bytes are no access"),
        ("lifetime.end p", "cannot be applied"),
        ("check.add.u32 1, 2", "cannot be applied"),
    ],
)
def test_mistakes(line, message):
    with pytest.raises(CompileError, match=message):
        read(f"device f(u64 p)\n{line}\nreturn")
