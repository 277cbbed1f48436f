"""The snapshots that an interface draws."""

import pytest

from simtdbg.debugger.events import Phase
from simtdbg.debugger.target.divergence import Activity
from simtdbg.ir.values import Space
from tests.debugger.support import Driver


def sides(debugger):
    return [(group.mask, group.line.number, group.activity) for group in debugger.inspector.snapshot().groups]


def test_a_pending_split_shows_both_sides():
    debugger = Driver()
    assert debugger.inspector.snapshot().phase is Phase.NOT_STARTED
    debugger("start kernel")
    assert sides(debugger) == [(0xFFFFFFFF, 18, Activity.RUNNING)]
    for taken in (0x55555555, 0x11111111):
        debugger("split")
        expected = [(taken, 24, Activity.RUNNING), (taken ^ 0xFFFFFFFF, 25, Activity.REJOINING)]
        assert sides(debugger) == expected
        debugger("next")
        assert sides(debugger) == expected


def test_rows_of_variables_and_operands():
    debugger = Driver()
    debugger("break 24", "run")
    variables = {row.name: row for row in debugger.inspector.variables()}
    assert list(variables) == ["in", "out", "tid", "v", "s"]
    assert variables["v"].numbers == tuple(lane * lane for lane in range(32))
    condition, first, second = debugger.inspector.previews()
    assert (condition.name, condition.numbers) == ("tid % (2 * s) == 0", (1, 0) * 16)
    assert (first.name, first.numbers[:4]) == ("part[tid]", (0, None, 4, None))
    assert (second.name, second.numbers[:4]) == ("part[tid + s]", (1, None, 9, None))
    request = debugger.inspector.request()
    assert (request.space, request.mask, request.addresses[2]) == (Space.SHARED, 0x55555555, 12)
    debugger("rn 4")
    assert {row.name: row.unset for row in debugger.inspector.variables()}["v"] == 0
    debugger("rn")
    assert {row.name: row.unset for row in debugger.inspector.variables()}["v"] == 0xFFFFFFFF


NESTED = """\
__global__ void k(int *out) {
  int t = threadIdx.x, n = 0;
  if (t < 16) {
    if (t < 4)
      n = 1;
  }
  switch (t % 4) {
    case 0: n += 10; break;
    case 1: n += 20; break;
    default: n += 30;
  }
  for (int i = 0; i < t / 30; i++)
    n++;
  out[t] = n;
}
int main() { int *out; cudaMalloc(&out, 128); k<<<1, 32>>>(out); cudaFree(out); }
"""


def test_nested_branches_a_switch_and_a_loop():
    debugger = Driver(NESTED)

    def groups():
        found = debugger.inspector.snapshot().groups
        return [(group.mask, group.remark, group.split and group.split.number) for group in found]

    debugger("break 5", "run")
    # Both branches meet in one place, and nobody saw which of them parted the lanes.
    assert groups() == [(0xF, "run", None), (0xFFFFFFF0, "wait to rejoin", None)]
    debugger("delete", "reverse-split 2", "split", "next")
    assert groups()[0] == (0xF, "took the if", 4)
    debugger("split")
    assert groups() == [
        (0x11111111, "took case 0", 7),
        (0x22222222, "will take case 1", 7),
        (0xCCCCCCCC, "will take the default", 7),
    ]
    debugger("next", "reconverge")
    assert sides(debugger) == [(0xFFFFFFFF, 12, Activity.RUNNING)]
    debugger("split")
    assert groups() == [(0xC0000000, "stay in the loop", 12), (0x3FFFFFFF, "wait to rejoin", 12)]


def test_blocks_wait_for_room():
    debugger = Driver("__global__ void k() {\n int x = 1;\n}\nint main() { k<<<7, 1024>>>(); }", sms=2)
    debugger("start kernel")
    assert [[block.number for block in sm.blocks] for sm in debugger.inspector.sms()] == [[0, 2], [1, 3]]
    assert "had not started" in debugger("cuda block 6")
    launch = debugger.inspector.snapshot().launch
    assert (launch.done, launch.resident, launch.pending) == (6, 1, 0)


UNUSED = """void never() {}
__global__ void k() {
    __shared__ int unused;
    static int kept = 5;
    static const int folded = 7;
    int x = threadIdx.x + folded;
}
int main() {
    static void (*handler)() = never;
    k<<<1, 1>>>();
    cudaDeviceSynchronize();
}"""


def test_statics_that_no_instruction_mentions_can_be_looked_at():
    debugger = Driver(UNUSED)
    debugger("break 10", "break 6", "run")
    assert debugger("info locals") == "handler = <unused>"
    debugger("continue")
    rows = {row.name: row.texts[0] for row in debugger.inspector.variables()}
    assert (rows["kept"], rows["folded"], "unused" in rows) == ("5", "7", False)
    debugger.play("""
        > info locals
        unused = <unused>
        kept = 5
        ! print unused
        this kernel never uses it
    """)


@pytest.mark.parametrize("call", ["f()", "k<<<1, 1>>>()"])
def test_a_member_that_is_never_used_shows_nothing_of_an_earlier_print(call):
    debugger = Driver(f"""struct P {{ int a, b; }};
        __host__ __device__ void f() {{
            P full = {{1, 2}}, part;
            part.a = 4;
            printf("%d %d %d", full.a, full.b, part.a);
        }}
        __global__ void k() {{ f(); }}
        int main() {{ {call}; }}""")
    debugger("break 5", "run")
    assert [debugger.value(each) for each in ("full", "part")] == [
        "{a = 1, b = 2}",
        "{a = 4, b = <uninitialized>}",
    ]


def test_a_struct_too_large_to_read_whole_says_that_there_is_more():
    debugger = Driver("struct { int n = 1; char big[20 << 20]; } s;\nint main() { return s.n; }")
    debugger("start")
    assert debugger.value("s") == "{n = 1, ...}"
