"""What orders queued work: launches from kernels, graphs, a full queue and many streams.

Each faulty program has a correct look-alike. The rules are those of the CUDA Programming Guide's chapters on
dynamic parallelism and on graphs.
"""

import random
from collections import Counter

import pytest

import simtdbg
from simtdbg.base.errors import IncompleteError

PRELUDE = """
__global__ void put(int *p, int value) { *p = value; }
__global__ void copy(int *to, const int *from) { *to = *from; }
__global__ void idle() {}
cudaStream_t stream(unsigned flags = cudaStreamNonBlocking) {
    cudaStream_t made;
    cudaStreamCreateWithFlags(&made, flags);
    return made;
}
"""


def run(body, definitions="", memory="cudaMalloc"):
    main = f"int main() {{ int *p; {memory}(&p, 4096); cudaMemset(p, 0, 4096); cudaDeviceSynchronize();"
    return simtdbg.compile(f"{PRELUDE}{definitions}\n{main}\n{body}\ncudaFree(p); }}").run()


def kinds(*program, **options):
    result = run(*program, **options)
    assert not result.notes
    return sorted({finding.kind for finding in result.findings})


ONE, TAIL, FORGET = (
    "<<<1, 1>>>",
    "<<<1, 1, 0, cudaStreamTailLaunch>>>",
    "<<<1, 1, 0, cudaStreamFireAndForget>>>",
)
NAMED = "cudaStream_t a, b; cudaStreamCreateWithFlags(&a, 1); cudaStreamCreateWithFlags(&b, 1);"
# The parent's shape, its body, and whether that races.
PARENTS = {
    "the parent writes before": ("1, 1", f"*p = 1; copy{ONE}(p + 1, p);", False),
    "the parent writes after": ("1, 1", f"copy{ONE}(p + 1, p); *p = 1;", True),
    "a tail launch follows its parent": ("1, 1", f"copy{TAIL}(p + 1, p); *p = 1;", False),
    "another warp, with a barrier": (
        "1, 64",
        f"if (t == 40) *p = 1; __syncthreads(); if (!t) copy{ONE}(p + 1, p);",
        False,
    ),
    "another warp, without": ("1, 64", f"if (t == 40) *p = 1; if (!t) copy{ONE}(p + 1, p);", True),
    "another block": ("2, 1", f"if (blockIdx.x) copy{ONE}(p + 1, p); else *p = 1;", True),
    "one block's default stream": ("1, 2", f"put{ONE}(p, t + 1);", False),
    "two blocks' default streams": ("2, 1", f"put{ONE}(p, blockIdx.x + 1);", True),
    "fire and forget": ("1, 1", f"put{FORGET}(p, 1); put{FORGET}(p, 2);", True),
    "a tail launch follows its siblings": (
        "1, 1",
        f"put{TAIL}(p, 1); put{FORGET}(p, 2); put{TAIL}(p, 3);",
        False,
    ),
    "one named stream": ("1, 1", f"{NAMED} put<<<1, 1, 0, a>>>(p, 1); put<<<1, 1, 0, a>>>(p, 2);", False),
    "two named streams": ("1, 1", f"{NAMED} put<<<1, 1, 0, a>>>(p, 1); put<<<1, 1, 0, b>>>(p, 2);", True),
    "a grandchild sees its grandparent": ("1, 1", f"*p = 1; relay{ONE}(p);", False),
    "a sibling follows a grandchild": ("1, 1", f"relay{ONE}(p); put{ONE}(p, 2);", False),
    "a grandchild and a later write": ("1, 1", f"relay{ONE}(p); *p = 1;", True),
}


@pytest.mark.parametrize("name", PARENTS)
def test_launches_from_kernels(name):
    shape, body, races = PARENTS[name]
    kernels = f"""__global__ void relay(int *p) {{ copy{FORGET}(p + 1, p); }}
    __global__ void parent(int *p) {{ int t = threadIdx.x; {body} }}"""
    # What follows the parent in its stream follows all its descendants.
    host = f"put{ONE}(p, 9); parent<<<{shape}>>>(p); put{ONE}(p, 7); put{ONE}(p + 1, 7);"
    assert kinds(host, kernels) == (["race"] if races else [])


GRAPH = """
cudaGraph_t graph;
cudaGraphExec_t executable;
cudaGraphNode_t nodes[64];
void add(int number, int *p, int *after, int count) {
    void *arguments[] = {&p, &number};
    cudaKernelNodeParams kernel = {(void *)put, 1, 1, 0, arguments};
    cudaGraphNode_t earlier[64];
    for (int i = 0; i < count; i++) earlier[i] = nodes[after[i]];
    cudaGraphAddKernelNode(&nodes[number], graph, earlier, count, &kernel);
}"""


@pytest.mark.parametrize("seed", range(12))
def test_a_graphs_nodes_race_unless_a_path_joins_them(seed):
    """Wide random graphs, against reachability worked out here."""
    chance = random.Random(seed)
    count = 40
    edges = [chance.sample(range(node), min(node, chance.choice([0, 1, 1, 2, 3]))) for node in range(count)]
    ancestors = []
    for node in range(count):
        ancestors.append({*edges[node], *(each for earlier in edges[node] for each in ancestors[earlier])})
    second = chance.choice([node for node in range(20, count) if ancestors[node]])
    first = chance.choice(sorted(ancestors[second] if seed % 2 else set(range(second)) - ancestors[second]))
    body = "cudaGraphCreate(&graph, 0);"
    for node, after in enumerate(edges):
        target = 0 if node in (first, second) else node + 1
        listed = ", ".join(map(str, [*after, 0]))
        body += f"{{ int after[] = {{{listed}}}; add({node}, p + {target}, after, {len(after)}); }}\n"
    body += "cudaGraphInstantiate(&executable, graph);" + "cudaGraphLaunch(executable, stream());" * 3
    assert kinds(body, GRAPH) == ([] if seed % 2 else ["race"])


FORKED = """cudaStream_t s = stream(), t = stream(); cudaEvent_t e; cudaEventCreate(&e);
    cudaStreamBeginCapture(s, cudaStreamCaptureModeGlobal); cudaEventRecord(e, s); cudaStreamWaitEvent(t, e);
    write(p, s); {other}; cudaEventRecord(e, t); cudaStreamWaitEvent(s, e); cudaStreamEndCapture(s, &graph);
    cudaGraphInstantiate(&executable, graph); cudaGraphLaunch(executable, s); {later};"""
ANOTHER_GRAPH = """cudaStreamBeginCapture(t, cudaStreamCaptureModeGlobal); write(p, t);
    cudaStreamEndCapture(t, &graph); cudaGraphInstantiate(&executable, graph);
    cudaGraphLaunch(executable, t)"""


@pytest.mark.parametrize(
    ("other", "later", "reason"),
    [
        ("write(p, t)", "", "nodes of one graph"),
        ("cudaMemsetAsync(p, 1, 4, t)", "", "nodes of one graph"),
        ("", "write(p, t)", "different streams"),
        ("", "cudaMemsetAsync(p, 1, 4, t)", "different streams"),
        ("", ANOTHER_GRAPH, "different streams"),
    ],
)
def test_a_race_says_whether_it_is_within_a_graph(other, later, reason):
    write = "void write(int *p, cudaStream_t s) { static int n; put<<<1, 1, 0, s>>>(p, ++n); }"
    (finding,) = run(FORKED.format(other=other, later=later), GRAPH + write).findings
    assert reason in str(finding) and "the host" not in str(finding)


def captured(work, launches="cudaGraphLaunch(executable, s); cudaStreamSynchronize(s);", flags=0):
    return f"""int *q; cudaStream_t s = stream(); cudaStreamBeginCapture(s, cudaStreamCaptureModeGlobal);
    cudaMallocAsync(&q, 4, s); {work} cudaStreamEndCapture(s, &graph);
    cudaGraphInstantiate(&executable, graph, {flags}); {launches}"""


PUT, FREE, LAUNCH = "put<<<1, 1, 0, s>>>(q, 1);", "cudaFreeAsync(q, s);", "cudaGraphLaunch(executable, s);"
READ = '{ int n; cudaMemcpyAsync(&n, q, 4, cudaMemcpyDeviceToHost, s); if (n == 7) puts(""); }'
GRAPH_MEMORY = {
    "allocated, used and freed": (captured(PUT + FREE, LAUNCH * 3), []),
    "used after its free node": (captured(FREE + PUT), ["use-after-free"]),
    "used after the graph has freed it": (captured(PUT + FREE, LAUNCH + PUT), ["use-after-free"]),
    "used before the graph is launched": (captured(PUT + FREE, PUT + LAUNCH), ["use-after-free"]),
    "never freed": (captured(PUT), ["leak"]),
    "freed outside, in the stream": (captured(PUT, (LAUNCH + READ + FREE) * 2), []),
    "freed outside, by cudaFree": (captured(PUT, LAUNCH + "cudaStreamSynchronize(s); cudaFree(q);"), []),
    "launched again without a free": (captured(PUT, LAUNCH * 2 + FREE), ["api-error"]),
    "freed on launch": (captured(PUT, LAUNCH * 2 + FREE, "cudaGraphInstantiateFlagAutoFreeOnLaunch"), []),
    "freed twice": (captured(PUT + FREE, LAUNCH + FREE), ["invalid-free"]),
    "keeps no value between launches": (
        captured("", LAUNCH + PUT + FREE + LAUNCH + READ + FREE),
        ["uninitialized"],
    ),
}


@pytest.mark.parametrize("name", GRAPH_MEMORY)
def test_memory_that_a_graph_allocates(name):
    body, expected = GRAPH_MEMORY[name]
    assert kinds(body + "cudaDeviceSynchronize();", GRAPH) == expected


FLOOD = "put<<<1, 1, 0, s>>>(p, 1); for (int i = 0; i < 9000; i++) idle<<<1, 1, 0, s>>>();"


@pytest.mark.parametrize("waits", [False, True])
@pytest.mark.parametrize(
    ("memory", "later"), [("cudaMallocManaged", "*p = 2;"), ("cudaMalloc", "put<<<1, 1, 0, other>>>(p, 2);")]
)
def test_a_full_queue_orders_nothing(memory, later, waits):
    wait = "cudaStreamSynchronize(s);" if waits else ""
    body = f"cudaStream_t s = stream(), other = stream(); {FLOOD} {wait} {later}"
    assert kinds(body, memory=memory) == ([] if waits else ["race"])


def test_a_stream_that_is_made_after_the_queue_was_full_is_not_passed_in_silence():
    with pytest.raises(IncompleteError, match="of put"):
        run(f"cudaStream_t s = 0; {FLOOD} put<<<1, 1, 0, stream()>>>(p, 2);")


@pytest.mark.parametrize("racing", [False, True])
def test_a_thousand_streams(racing):
    body = f"""static cudaStream_t all[1000];
    for (int i = 0; i < 1000; i++) all[i] = stream(i % 2), put<<<1, 1, 0, all[i]>>>(p + i, i);
    for (int i = 0; i < 1000; i++) if (i != {777 if racing else -1}) cudaStreamSynchronize(all[i]);
    for (int i = 0; i < 1000; i++) put<<<1, 1, 0, all[999 - i]>>>(p + i, -1);"""
    findings = run(body).findings
    assert Counter(each.sites[0].object for each in findings) == Counter(["p[777]"] if racing else [])


# Statuses from the comments in CUDA's `cuda_runtime_api.h` and `driver_types.h`.
DURING_CAPTURE = {
    "cudaMalloc(&q, 4)": 900,
    "cudaFree(p)": 900,
    "cudaStreamSynchronize(s)": 900,
    "cudaEventQuery(inside)": 907,
    "cudaEventSynchronize(inside)": 907,
    "cudaStreamWaitEvent(s, outside)": 905,
    "(cudaStreamWaitEvent(side, inside), cudaStreamEndCapture(side, &graph))": 903,
    "(cudaStreamBeginCapture(side, cudaStreamCaptureModeGlobal), cudaStreamWaitEvent(side, inside))": 902,
    "cudaMemset(p, 0, 4)": 906,
}


@pytest.mark.parametrize("call", DURING_CAPTURE)
def test_a_call_that_invalidates_a_capture(call):
    body = f"""int *q; cudaStream_t s = stream(0), side = stream(); cudaEvent_t inside, outside;
    cudaStreamCaptureStatus status; cudaEventCreate(&inside); cudaEventCreate(&outside);
    cudaEventRecord(outside);
    cudaStreamBeginCapture(s, cudaStreamCaptureModeGlobal); cudaEventRecord(inside, s);
    printf("%d ", cudaStreamIsCapturing(0, &status));
    printf("%d ", {call}); cudaGetLastError();
    idle<<<1, 1, 0, s>>>(); printf("%d ", cudaGetLastError());
    cudaStreamIsCapturing(s, &status); printf("%d %d", status, cudaStreamEndCapture(s, &graph));"""
    assert run(body, GRAPH).stdout == f"906 {DURING_CAPTURE[call]} 901 2 901"


def test_a_relaxed_capture_allows_allocation():
    body = """int *q; cudaStream_t s = stream(); cudaStreamBeginCapture(s, cudaStreamCaptureModeRelaxed);
    printf("%d ", cudaMalloc(&q, 4)); printf("%d", cudaStreamEndCapture(s, &graph)); cudaFree(q);"""
    assert run(body, GRAPH).stdout == "0 0"


PER_THREAD = [
    {"flags": ["--default-stream", "per-thread"]},
    {"defines": {"CUDA_API_PER_THREAD_DEFAULT_STREAM": 1}},
]


@pytest.mark.parametrize("build", [{}, *PER_THREAD], ids=["legacy", "flag", "macro"])
@pytest.mark.parametrize("first", ["0", "cudaStreamLegacy", "cudaStreamPerThread"])
def test_only_the_legacy_default_stream_orders_other_streams(build, first):
    main = f"""int main() {{
        int *p; cudaMalloc(&p, 4); cudaStream_t other = stream(0);
        put<<<1, 1, 0, {first}>>>(p, 1); put<<<1, 1, 0, other>>>(p, 2); cudaFree(p); }}"""
    is_legacy = first == "cudaStreamLegacy" or (first == "0" and not build)
    findings = simtdbg.compile(PRELUDE + main, **build).run().findings
    assert [each.kind for each in findings] == ([] if is_legacy else ["race"])
