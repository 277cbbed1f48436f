"""What findings say, and the options that a grader needs."""

import json
from pathlib import Path

import pytest

SAMPLES = Path(__file__).parents[2] / "samples"


@pytest.fixture
def check(command, tmp_path):
    def run(source, *options):
        if isinstance(source, str):
            (tmp_path / "a.cu").write_text(source)
            source = tmp_path / "a.cu"
        outcome = command("check", source, "--json", tmp_path / "report.json", *options)
        return outcome, json.loads((tmp_path / "report.json").read_text())

    return run


def in_kernel(body, shape="1, 1"):
    return f"""struct Body {{ float mass; int tags[3]; }};
__global__ void k(int *out) {{ {body} }}
int main() {{ int *d_out; cudaMalloc(&d_out, 400); k<<<{shape}>>>(d_out); cudaFree(d_out); }}"""


def test_an_overrun_names_the_element_the_thread_and_the_allocation(check):
    outcome, report = check(SAMPLES / "overrun.cu")
    [finding] = report["findings"]
    assert "d_out[83250], 4 bytes past the 333,000 allocated at line 15" in finding["message"]
    site = finding["sites"][0]
    assert (site["line"], site["block"], site["thread"]) == (9, [83250 // 256, 0, 0], [83250 % 256, 0, 0])
    assert (outcome.status, report["status"], report["program_exit"]) == (66, "findings", 0)
    assert "    9 |     out[i] = i % 1000 * (i % 1000);\n      |     ^~~~~~\n" in outcome.stderr


def test_a_race_shows_both_accesses(check):
    _, report = check(SAMPLES / "missing_barrier.cu")
    race = next(finding for finding in report["findings"] if finding["kind"] == "race")
    sites = {site["role"]: site for site in race["sites"]}
    written_by = sites["write"]["thread"][0]
    assert (sites["write"]["line"], sites["read"]["line"]) == (12, 14)
    assert sites["read"]["thread"][0] == 127 - written_by
    assert sites["read"]["object"] == f"slice[{written_by}]"


def test_a_deadlock_says_who_waits_for_whom(check):
    _, report = check(SAMPLES / "barrier_hang.cu")
    [finding] = report["findings"]
    assert [(site["role"], site["line"]) for site in finding["sites"]] == [
        ("spin", 12),
        ("barrier", 13),
        ("wait", 26),
    ]
    assert report["program_exit"] is None


def test_a_deadlock_says_when_blocks_have_no_room(check):
    assert check(SAMPLES / "block_deadlock.cu")[0].stdout == "block 0 got 1\n"
    outcome, _ = check(SAMPLES / "block_deadlock.cu", "--device", "gm204")
    assert "36 of the 100 blocks of rotate cannot start" in outcome.stderr  # 16 SMs hold 4 blocks each


@pytest.mark.parametrize(
    ("body", "kind", "name"),
    [
        (
            "__shared__ int tile[4][32], next[8]; next[0] = 1; tile[4][out != 0] = 1;",
            "out-of-bounds",
            "tile[4][1]",
        ),
        ("out[-1] = 0;", "out-of-bounds", "d_out[-1]"),
        ("Body b[2]; b[out != 0].mass = 1; *out = b[out != 0].tags[2] + 1;", "uninitialized", "b[1].tags[2]"),
        ("int x; if (!out) x = 1; if (x) *out = 1;", "uninitialized", "x"),
        ("*(long long *)(out + 3) = 0;", "misaligned", "d_out[3]"),
        ("int *p = (int *)malloc(8); free(p); p[1] = 0;", "use-after-free", "p[1]"),
        ("memset(out, 0, 3); out[1] = out[0] * 2;", "uninitialized", "d_out[0]"),
        ("*(int *)((char *)out + 397) = 0;", "misaligned", "byte 1 of d_out[99]"),
        ("free(out);", "invalid-free", "d_out"),
    ],
)
def test_the_object_is_named_as_the_user_would(check, body, kind, name):
    [finding] = check(in_kernel(body))[1]["findings"]
    assert (finding["kind"], finding["sites"][0]["object"], finding["kernel"]) == (kind, name, "k")


@pytest.mark.parametrize(
    ("source", "kind"),
    [
        ("int main() { int a[4] = {}; volatile int i = 4; return a[i]; }", "out-of-bounds"),
        ("int main() { int *p = 0; return *p; }", "out-of-bounds"),
        ("int *f() { int x[2] = {1}; int *p = x; return p; } int main() { return *f(); }", "use-after-free"),
        ("int main() { int *p = (int *)malloc(4); free(p); free(p); }", "invalid-free"),
        ('int main() { int x; printf("%d", x); }', "uninitialized"),
        ("int main(int n, char **) { return 1 / (n - 1); }", "division-by-zero"),
        ("int f(int n) { return f(n + 1) + 1; } int main() { return f(0); }", "stack-overflow"),
        ("int main() { int (*f)() = 0; return f(); }", "out-of-bounds"),
    ],
)
def test_faults_in_host_code(check, source, kind):
    outcome, report = check(source)
    [finding] = report["findings"]
    assert (outcome.status, finding["kind"], finding["sites"][0]["thread"]) == (66, kind, None)


def test_a_shuffle_from_an_absent_lane_is_a_finding_only_when_used(check):
    shuffle = "int v = __shfl_down_sync(0xffffffff, (int)threadIdx.x, 4);"
    assert not check(in_kernel(f"{shuffle} if (threadIdx.x < 4) out[threadIdx.x] = v + 1;", "1, 8"))[1][
        "findings"
    ]
    [finding] = check(in_kernel(f"{shuffle} out[threadIdx.x] = v + 1;", "1, 8"))[1]["findings"]
    assert (finding["kind"], finding["count"]) == ("warp-mask", 4)


def test_many_threads_making_one_mistake_give_one_finding(check):
    [finding] = check(in_kernel("out[100 + threadIdx.x] = 0;", "7, 96"))[1]["findings"]
    assert finding["count"] == 7 * 96


@pytest.mark.parametrize(
    ("ignored", "status"), [("out-of-bounds", 0), ("race, out-of-bounds", 0), ("race", 66)]
)
def test_an_ignore_comment_silences_only_its_kind(check, ignored, status):
    assert check(in_kernel(f"out[100] = 0; // simtdbg: ignore {ignored}\n"))[0].status == status


@pytest.mark.parametrize(
    ("source", "options", "status", "word"),
    [
        ("int main() { return 3; }", (), 3, "clean"),
        ("int main() { return undeclared; }", (), 65, "compile-error"),
        ('int main() { return system("true"); }', (), 69, "unsupported"),
        (in_kernel("for (;;) ++*out;"), ("--max-steps", 5000), 124, "budget"),
        (in_kernel("for (;;) ++*out;"), ("--timeout", 0.5), 124, "budget"),
    ],
)
def test_the_report_is_written_however_the_run_ends(check, source, options, status, word):
    outcome, report = check(source, *options)
    assert (outcome.status, report["status"], report["schema"], report["device"]) == (status, word, 1, "h100")


def test_a_run_that_is_cut_short_says_where_the_threads_were(command, tmp_path):
    (tmp_path / "a.cu").write_text(in_kernel("for (;;) atomicAdd(out, 1);", "1, 40"))
    outcome = command("run", tmp_path / "a.cu", "--max-steps", 5000)
    assert outcome.status == 124
    assert "a.cu:2:" in outcome.stderr
    assert "thread 0 of block 0 and 39 others are running" in outcome.stderr


def test_run_reports_only_faults_that_end_the_program(command):
    assert command("run", SAMPLES / "missing_barrier.cu").status == 0
    outcome = command("run", SAMPLES / "overrun.cu")
    assert (outcome.status, outcome.stdout) == (66, "")
    assert "d_out[83250]" in outcome.stderr


@pytest.mark.parametrize(
    "body",
    [
        "if (threadIdx.x < 8) __syncthreads(); out[threadIdx.x] = 1;",
        "if (threadIdx.x >= 8) return; __syncthreads(); out[threadIdx.x] = 1;",
        "if (threadIdx.x < 8) { __syncthreads(); out[threadIdx.x] = 1; }",
    ],
)
def test_missing_a_barrier_is_no_finding_without_shared_memory(check, body):
    outcome, report = check(in_kernel(body, "1, 32"))
    assert (outcome.status, report["findings"], report["notes"]) == (0, [], [])


def shifting(body, arguments="a, a"):
    """Each thread reads its neighbour's element, and stores its own."""
    return f"""struct Pair {{ int *from, *to; }};
__device__ int *global, table[65];
__device__ int *same(int *p) {{ return p; }}
__device__ void put(int *p, int value) {{ *p = value; }}
__global__ void k(const int *in, int *out, Pair pair) {{ int t = threadIdx.x, v = in[t + 1]; {body}; }}
int main() {{
  int *a, *b, *t;
  cudaMalloc(&a, 260), cudaMalloc(&b, 260), cudaMemset(a, 0, 260), cudaGetSymbolAddress((void **)&t, table);
  cudaMemcpyToSymbol(global, &a, 8);
  k<<<1, 64>>>({arguments}, Pair{{b, a}});
  cudaFree(a), cudaFree(b);
}}"""


@pytest.mark.parametrize(
    ("body", "arguments"),
    [
        ("out[t] = v + 1", "a, a"),
        ("pair.to[t] = v + 1", "a, b"),
        ("global[t] = v + 1", "a, b"),
        ("table[t] = v + 1", "t, b"),
        ("put(same(t > 99 ? pair.from : out) + t, v + 1)", "a, a"),
        ("v++; memcpy(out + t, &v, 4)", "a, a"),
        ("atomicAdd((int *)((size_t)out & ~3ul) + t, v + 1)", "a, a"),
    ],
)
def test_an_array_that_seems_only_to_be_read_can_still_race(check, body, arguments):
    _, report = check(shifting(body, arguments))
    assert ({finding["kind"] for finding in report["findings"]}, report["notes"]) == ({"race"}, [])


def test_a_store_through_a_computed_pointer_is_checked(check):
    _, report = check(shifting("out[in - out + t] = v + 1", "a, b"))
    assert [each["kind"] for each in report["findings"]] == ["race"]


def test_the_zero_from_a_refused_load_is_no_null_pointer_of_the_programs(check):
    source = """struct Node { Node *next; int key; };
    __global__ void k(Node *node, int *nothing) {
      int key = node->next->key;
      if (threadIdx.x) *nothing = key;
    }
    int main() { Node node{&node}; k<<<1, 2>>>(&node, 0); }"""
    _, report = check(source)
    assert [(each["kind"], each["sites"][0]["thread"][0]) for each in report["findings"]] == [
        ("wrong-space", 0),
        ("out-of-bounds", 1),
    ]


def test_a_call_that_fails_in_a_loop_is_one_finding_whatever_its_numbers(check):
    _, report = check(
        "__global__ void k() {}\nint main() { for (int n = 0; n < 50; n++) k<<<1, 2000 + n>>>(); }"
    )
    [finding] = report["findings"]
    assert (finding["count"], "2000" in finding["message"]) == (50, True)


def test_looking_at_the_last_error_withdraws_all_failures_since_the_one_before(check):
    _, report = check("""__global__ void k() {}
        void fail(int times) { while (times--) k<<<1, 2000 + times>>>(); }
        int main() { fail(5); int seen = cudaGetLastError() != cudaSuccess; fail(3); return !seen; }""")
    assert [(finding["count"], "2002" in finding["message"]) for finding in report["findings"]] == [(3, True)]


@pytest.mark.parametrize(("use", "findings"), [("f(5000);", 1), ("return f(5000) == cudaSuccess;", 0)])
def test_a_status_is_followed_out_of_a_deep_recursion(check, use, findings):
    outcome, report = check(
        f"cudaError_t f(int n) {{ return n ? f(n - 1) : cudaSetDevice(9); }} int main() {{ {use} }}"
    )
    assert (len(report["findings"]), outcome.status) == (findings, 66 * findings)
