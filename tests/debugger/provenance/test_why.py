"""`why` on small programs. The values follow from their source."""

from pathlib import Path

import numpy as np
import pytest

from simtdbg.base.errors import UsageError
from simtdbg.base.source import SourceFile
from simtdbg.debugger.provenance import traces
from simtdbg.debugger.provenance.model import CauseKind, Role
from simtdbg.devices.catalog import load_device
from simtdbg.engine import Schedule
from simtdbg.launch.expectations import Reference
from simtdbg.program import Build, Program
from tests.debugger.support import TOUR, Driver

MIXED = Path(__file__).with_name("mixed.cu").read_text()
MATMUL = Path(__file__).with_name("matmul.cu").read_text()
MATMUL_LAUNCH = "matmul<<<dim3(2, 2), dim3(16, 16)>>>(arange(960), ones(800), empty(480), 24, 40, 20, 4)"


def launched(source, call, device="h100", references=(), **settings):
    build = Build(load_device(device), launch=call, references=references)
    debug = Driver(program=Program([SourceFile("test.cu", source)], build), **settings)
    debug("run")
    return debug


def kernel(body, call="k<<<1, 32>>>(arange(64), empty(64))", before="", **settings):
    """The body starts on line 2."""
    source = f"{before} __global__ void k(float *in, float *out) {{ int t = threadIdx.x;\n{body}\n}}"
    return launched(source, call, **settings)


def test_a_value_is_followed_through_copies_launches_and_host_code():
    Driver(MIXED).play("""
        > run
        > why h[21]
        from just before main destroyed its objects
        [1] h[21] = 4.625 at test.cu:56, the host
        d[21] = 4.625 at test.cu:17, thread 5 of block 0, in scale (launch 0)
        with v.y = 10.5, alpha = 0.25, weights[1] = 2, i = 5
        alpha = 0.25 at test.cu:52, the host
        with alpha = 0.125
        weights[1] = 2 at test.cu:46, the host
        d[21] = 10.5 at test.cu:50, the host
        with h[21] = 10.5
        > why cause 9
        h[21] = 10.5 at test.cu:44
        with i = 21
        > why b->v[3]
        t.v[3] = 4.5 at test.cu:37
        a[0].v[3] = 4.5 at test.cu:36
        with k = 3
        > why total
        at test.cu:25, thread 96 of block 1
        atomicAdd(&total, s) (7 more like this)
        (lane 16)
        at test.cu:23
        > why check
        check += x (1,023 more like this)
        check = 0 at test.cu:58
        > why o[40]
        cudaMemset(o, 0, 256)
        the nearest that was written is o[31]
        > why o[30]
        The NaN was made here, by inf - inf.
        hh[31].y = inf at test.cu:29, thread 31
        The infinity was made here, by to_half(139500).
    """)


def test_a_nan_leads_past_a_deliberate_infinity_to_the_operation_that_made_it():
    body = """float m = -INFINITY, sum = 0;
        for (int i = 0; i < 64; i++) { float score = i < 40 ? in[i] : m;
          sum += i == 50 ? expf(score - m) : 1; }
        __shared__ float s[32]; s[t] = sum * 2; __syncthreads();
        out[t] = s[31 - t] + m;"""
    debug = kernel(body)
    origin = debug.api.why("out[3]").causes()[0]
    assert (origin.role, origin.line.number, origin.thread.lane) == (Role.ORIGIN, 4, 28)
    assert origin.notes == ("The NaN was made here, by -inf - -inf.",)
    assert [row.cause.line.number for row in debug.api.why_rows[:2]] == [6, 4]
    debug.api.goto_cause(origin)
    assert (debug.value("i"), debug.value("t"), debug.value("sum")) == ("50", "28", "50")


def test_an_infinity_that_was_computed_comes_before_one_that_was_written_out():
    debug = kernel(
        "float mask = INFINITY;\nfloat big = expf(in[t] * 10);\nfloat y = mask + big;\nout[t] = y;"
    )
    assert debug.api.why("out[20]").causes()[0].notes == ("The infinity was made here, by exp(200).",)
    assert debug.api.why("out[1]").causes()[0].expression == "float mask = INFINITY"


def test_a_nan_among_atomic_sums_leads_to_its_thread():
    body = "int i = blockIdx.x * 64 + t;\nfloat v = sqrtf(i == 333 ? -4 : 1);\natomicAdd(out, v);"
    debug = kernel(body, "k<<<16, 64>>>(arange(1), zeros(1))")
    root = debug.api.why("out[0]")
    assert (root.thread_name, root.folded) == ("thread 13 of block 5", 1023)
    assert [(each.name, each.value) for each in root.operands] == [("out[0]", "333"), ("v", "NaN")]
    assert root.causes()[0].notes == ("The NaN was made here, by sqrt(-4).",)


@pytest.mark.parametrize(("device", "width"), [("h100", 32), ("mi250x", 64)])
def test_a_maximum_leads_to_the_lane_that_had_it(device, width):
    body = """float m = in[t] * (t == 21 ? 100 : 1);
        for (int o = warpSize / 2; o; o /= 2) m = fmaxf(m, __shfl_xor_sync(~0ull, m, o));
        out[t] = m;"""
    kernel(body, f"k<<<1, {width}>>>(arange(64), empty(64))", device=device).play("""
        > why out[2]
        m = 2100 at test.cu:3
        m = 2100 at test.cu:2, thread 21
        with in[21] = 21 (input)
    """)


@pytest.mark.parametrize(
    "call",
    [
        "__shfl_sync(~0u, v, t * 7, 8)",
        "__shfl_up_sync(~0u, v, 3, 16)",
        "__shfl_down_sync(~0u, v, 5, 8)",
        "__shfl_xor_sync(~0u, v, 12, 8)",
    ],
)
def test_a_shuffle_names_the_lane_whose_value_the_machine_gave(call):
    debug = kernel(f"float v = in[t];\nout[t] = {call};")
    for lane in (0, 2, 7, 13, 18, 31):
        assert debug.api.why(f"out[{lane}]").operands[0].note == f"lane {debug.value(f'out[{lane}]')}"


def test_a_nan_leads_through_a_matrix_product():
    body = """__shared__ __align__(32) half m[256];
        for (int i = t; i < 256; i += 32) m[i] = i == 19 ? NAN : 1;
        fragment<matrix_a, 16, 16, 16, half, row_major> a; fragment<matrix_b, 16, 16, 16, half, col_major> b;
        fragment<accumulator, 16, 16, 16, float> c; fill_fragment(c, 0); fill_fragment(b, 1);
        load_matrix_sync(a, m, 16);
        mma_sync(c, a, b, c);
        out[t] = c.x[0];"""
    debug = kernel(body, before="#include <mma.h>\nusing namespace nvcuda::wmma;\n")
    assert "[2] m[19] = NaN" in debug("why out[4]")


def test_a_shuffle_between_two_branches():
    body = """float a = in[t] + 100, b = in[t] + 200;
        if (t < 16) out[t] = __shfl_sync(~0u, a, 20);
        else out[t] = __shfl_sync(~0u, b, 3);"""
    kernel(body).play("""
        > why out[1]
        with b = 220 (lane 20)
        > why out[30]
        with a = 103 (lane 3)
    """)


def test_what_has_no_value():
    body = """__shared__ float s[32]; float x;
        if (t < 24) s[t] = in[t];
        __syncthreads();
        out[t] = t ? s[t] : x;
        out[32 + t] = in[t + 60] + 1;"""
    kernel(body).play("""
        > why out[25]
        with s[25] = <uninitialized>
        s[25] is uninitialized: nothing wrote it
        the nearest that was written is s[23] = 23 at test.cu:3, thread 23
        t < 24 was true, with t = 23
        > why out[0]
        x is uninitialized
        > why out[42]
        in[70] = 0 (out of bounds)
        has finding 1 [out-of-bounds]
        > why in[3]
        nothing wrote it, so that is its first value
        ! goto cause 1
        nowhere to go
    """)


def test_recursion_references_and_unrolled_sums():
    before = "__device__ float f(int n, float x) { return n ? f(n - 1, x) * 2 : x; }"
    before += "__device__ void add(float &to, float x) { to += x; }"
    body = """float sum = 1;
        for (int i = 0; i < 40; i += 2) { sum += in[i];
          sum += 2 * in[i + 1]; }
        add(sum, f(3, in[t]));
        out[t] = sum;"""
    kernel(body, before=before).play("""
        > why out[5]
        out[5] = 1221
        to += x
        with sum = 1181, x = 40
        at test.cu:4
        at test.cu:3
        (38 more like this)
        sum = 1 at test.cu:2
    """)


def test_set_var_is_a_cause_and_an_old_answer_is_refused_once_its_past_has_changed():
    debug = Driver()
    debug.play("""
        > break 20
        > run
        > set var v = 77
        > next
        > why part[0]
        with v = 77
        v = 77: set var v = 77
        > why part[1] + 2 * v
        with part[1] = 1, v = 77
    """)
    old = debug.api.why("part[1]")
    debug("reverse-step 4", "set var tid = 0")
    with pytest.raises(UsageError, match="has changed"):
        debug.api.why_cause(old)


def every_cause(root, most=40):
    found = [root]
    for cause in found:
        found += cause.causes()[: most - len(found)]
    return found


def described(causes):
    return [
        (each.name, each.value, each.line and each.line.number, each.thread, each.operands) for each in causes
    ]


CASES = {
    "matmul": (lambda **more: launched(MATMUL, MATMUL_LAUNCH, **more), "c[437]"),
    "host": (lambda **more: Driver(TOUR, **more), "sums[2]"),
}


@pytest.mark.parametrize("schedule", [Schedule.FORWARD, Schedule.RANDOM])
@pytest.mark.parametrize("name", CASES)
def test_the_answer_does_not_depend_on_the_length_of_a_trace(monkeypatch, name, schedule):
    make, expression = CASES[name]
    answers = []
    for window, log in (1 << 18, 1 << 21), (60, 700):
        monkeypatch.setattr(traces, "DEVICE_WINDOW", window)
        monkeypatch.setattr(traces, "HOST_WINDOW", window)
        monkeypatch.setattr(traces, "LONGEST_LOG", log)
        debug = make(schedule=schedule, seed=3)
        debug("run")
        chain = [debug.api.why(expression)]
        for cause in chain:
            chain += [each for each in cause.causes() if each.role in (Role.VALUE, Role.INDEX)][
                : 25 - len(chain)
            ]
        answers.append(described(chain))
    assert len(answers[0]) == 25 and answers[0] == answers[1]


@pytest.mark.parametrize("schedule", [Schedule.FORWARD, Schedule.RANDOM])
def test_each_cause_is_what_the_machine_does_at_its_moment(schedule):
    debug = launched(MATMUL, MATMUL_LAUNCH, schedule=schedule, seed=5)
    end = debug.api.run.timeline.time
    causes = every_cause(debug.api.why("c[437]"))
    assert debug.api.run.timeline.time == end and debug.api.cause(causes[-1].label) is causes[-1]
    written = [each for each in causes if each.kind is CauseKind.WRITTEN and "[" in each.name]
    assert len(written) >= 5
    for cause in written:
        debug.api.goto_cause(cause)
        assert debug.api.focus == cause.thread
        for operand in cause.operands:
            assert float(debug.value(operand.name)) == pytest.approx(float(operand.value), 1e-5)
        debug("stepi")
        assert float(debug.value(cause.name)) == pytest.approx(float(cause.value), 1e-5)
        debug.api.go_to_end()


def test_a_block_is_replayed_once_for_all_its_hops(monkeypatch):
    debug = launched(MATMUL, MATMUL_LAUNCH)
    recorder, begun = debug.api.run.machine.recorder, []
    monkeypatch.setattr(
        recorder, "begin", lambda trap, begin=recorder.begin: (begun.append(trap.block), begin(trap))
    )
    debug("why c[437]")
    assert len(debug.api.why_rows) > 6 and [block for block in begun if block >= 0] == [3]


def test_a_reference_marks_the_grid_and_chooses_where_why_starts():
    expected = np.arange(64) * 2.0
    debug = kernel(
        "out[t] = in[t] * 2; out[t + 32] = in[t + 32] * (t == 7 ? 3 : 2);",
        references=[Reference("out", expected)],
    )
    grid = debug.api.grid("out + 30", centre=9, reach=4)
    assert list(grid.data[debug.api.mismatched(grid)]) == [39 * 3]
    assert not debug.api.mismatched(debug.api.grid("in")).any()
    debug.play("""
        > why
        out[39] = 117 (expected 78) at test.cu:2, thread 7 of block 0
        > why out
        out[39] = 117
        > info findings 1
        out differs from its reference in 1 of 64 elements: element 39 [mismatch]
        It was written here, by thread 7 of block 0.
        > goto finding 1
        thread (7,0,0)
    """)


def test_variables_that_one_macro_declares():
    source = (
        "#define TWO int i = threadIdx.x + 5; int v = i * 3;\n__global__ void k(int *p) {\nTWO\n*p = v; }"
    )
    launched(source, "k<<<1, 1>>>(zeros(1))").play("""
        > start kernel
        > advance 4
        > why v
        with i = 5
        with threadIdx.x = 0
    """)


def test_a_nan_that_came_with_the_input_is_named(tmp_path):
    body = "float sum = 0;\nfor (int i = 0; i < 8; i++) sum += in[i];\nout[t] = sum * 2;"
    source = f"__global__ void k(float *in, float *out) {{ int t = threadIdx.x;\n{body}\n}}"
    call = f'k<<<1, 32>>>(load("{tmp_path}/in.npy"), empty(32))'
    np.save(tmp_path / "in.npy", np.where(np.arange(64) == 5, np.nan, 1))
    launched(source, call).play("""
        > why out[0]
        [2] in[5] = NaN: nothing wrote it
        The NaN began here
    """)
