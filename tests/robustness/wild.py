"""Valid programs that do the worst they can with pointers, function pointers, formats and the library."""

import functools
import re

from tests.robustness.cases import MAX_STEPS, ROOT, program_case

FRAME = """\
typedef unsigned long long u64;
struct Shape {{ __host__ __device__ virtual int sides() {{ return 3; }} }};
struct Big {{ char bytes[300]; }};
__device__ long on_device[64];
__constant__ long constants[64];
__managed__ long managed[64];
long on_host[64];
__host__ __device__ int twice(int x) {{ return 2 * x; }}
__host__ __device__ Big large(Big big, double) {{ return big; }}
__host__ __device__ int deep(int n) {{ volatile char pad[40] = {{}}; return n ? deep(n - 1) + pad[0] : 0; }}
__host__ __device__ long *dangling() {{ long gone[8] = {{}}, *volatile p = gone; return p; }}
int compare(const void *a, const void *b) {{ return *(const char *)a - *(const char *)b; }}
__global__ void idle(int) {{}}
__global__ void kernel(long *heap, long *device, long *freed) {{
    __shared__ long shared[64];
    extern __shared__ long dynamic[];
    long local[64] = {{}};
    volatile u64 zero = 0, lane = threadIdx.x;
    {device}
}}
int main() {{
    long local[64] = {{}}, *heap = (long *)calloc(64, 8), *device, *freed, *pinned;
    volatile u64 zero = 0, lane = 1;
    cudaMalloc(&device, 512); cudaMalloc(&freed, 512); cudaFree(freed); cudaMallocHost(&pinned, 512);
    {handles}
    {host}
    kernel<<<{launch}>>>(heap, device, freed);
    cudaDeviceSynchronize();
}}
"""
HANDLES = {
    "cudaStream_t": ("stream", "cudaStreamCreate(&stream);"),
    "cudaEvent_t": ("event", "cudaEventCreate(&event);"),
    "cudaGraph_t": ("graph", "cudaGraphCreate(&graph, 0);"),
    "cudaArray_t": ("array", "auto f = cudaCreateChannelDesc<float>(); cudaMallocArray(&array, &f, 8, 8);"),
}
ANYWHERE = ["local", "heap", "device", "freed", "managed", '"text"', "twice", "large", "dangling()", "0"]
BASES = {
    "host": [*ANYWHERE, "on_host", "pinned", "idle", "kernel", "main", "stdout", "compare"],
    "device": [*ANYWHERE, "on_device", "constants", "shared", "dynamic", "malloc(64)"],
}
GOOD = {"host": ["local", "heap", "pinned", "managed", "on_host"], "device": ["local", "device", "shared"]}
EDGES = [0, 1, 2, 3, 4, 8, 16, 31, 33, 64, 255, 512, 513, -1, -8, 1 << 16, 1 << 20]
EDGES += [(1 << 31) - 1, 1 << 31, 1 << 32, 1 << 39, 1 << 40, 1 << 62, (1 << 63) - 1, -(1 << 63) + 1]
TYPES = ["char", "short", "int", "long", "double", "float4", "Big", "long *"]
ANY_SIDE = [
    "*(volatile long *)local = *(char *){p};",
    "*({t} *)local = *({t} *){p};",
    "*({t} *){p} = *({t} *)local;",
    "(({t} *){g})[{n}] = *({t} *){g};",
    "for (int i = 0; i < 4096; i++) ((long *){p})[i * {n}] = {n};",
    "memcpy({p}, {p}, {n});",
    "memcpy({g}, {g}, {n});",
    "memset({p}, 255, {n});",
    "free({p});",
    "*(char *)malloc({n}) = 1;",
    "delete[] new {t}[{n}];",
    "delete (Shape *){p};",
    "local[0] = ((int (*)(int)){f})(1);",
    "local[0] = ((long (*)(long, double, void *, long)){f})({n}, 1.5, {p}, {n});",
    "((void (*)()){f})();",
    "*(Big *)local = ((Big (*)(Big, double)){f})(*(Big *)local, 1);",
    "local[0] = ((Shape *){p})->sides();",
    "{{ Shape shape, *volatile s = &shape; *(u64 *)s += {n}; local[0] = s->sides(); }}",
    "{{ int (Shape::*m)() = &Shape::sides; Shape s; *(u64 *)&m += {n}; local[0] = (s.*m)(); }}",
    "local[0] = deep({n});",
    "local[0] = (long){n} / (long){n} + (int){n} % (int){n} + (1 << {n});",
    "printf({s}, {n}, {p}, 1.5, {n});",
    "printf({s});",
    "printf((char *){p}, {p});",
]
ACTIONS = {
    "host": [
        *ANY_SIDE,
        "{{ char varying[{n}]; varying[{n}] = 1; }}",
        "snprintf((char *){g}, {n}, {s}, {n}, {p}, {g});",
        'sscanf("12 0x1f -3.5e9 word", {s}, {g}, {g}, {p});',
        "qsort({g}, {n}, {n}, (int (*)(const void *, const void *)){f});",
        "atexit((void (*)()){f});",
        "((void (*)(int)){f})<<<1, 32>>>(1);",
        "((void (*)(Big)){f})<<<1, 32>>>(Big());",
        "idle<<<dim3({n}, {n}), {n}, {n}, (cudaStream_t){n}>>>(1);",
        "cudaLaunchKernel({f}, 1, 32, (void **){g}, 0, 0);",
        "cudaDeviceSetLimit((cudaLimit)(zero + {n} % 3), {n});",
        "cudaDeviceReset();",
        "for (int i = 0; i < 1100; i++) idle<<<i < 5 ? 1 : {n} % 4, 32, i < 9 ? 0 : {n}>>>(i);",
    ],
    "device": [
        *ANY_SIDE,
        "(({t} *){g})[threadIdx.x + {n}] = (({t} *){p})[threadIdx.x];",
        "(({t} *){p})[threadIdx.x] = (({t} *){g})[threadIdx.x * {n}];",
        "atomicAdd((int *){p}, 1);",
        "atomicCAS((u64 *){p}, 0, {n});",
        "local[0] = __shfl_sync({n}, (int)lane, {n}, {n});",
        "local[0] = __shfl_down_sync(~0u, 1.5, {n}, {n}) + __ballot_sync({n}, 1);",
        "__syncwarp({n});",
        "*(int *)__cvta_shared_to_generic({n}) = 1;",
        "idle<<<{n}, {n}, {n}>>>(1);",
    ],
}
# Harmless for long enough to be compiled to machine code, and then not.
HOT_LOOP = """void *pointers[] = {{{g}, {p}}};
    long numbers[] = {{1, {n}}}, sum = 0;
    for (long i = 0; i < (1 << 20) + 64; i++) {{
        {t} *p = ({t} *)pointers[i >> 20];
        long n = numbers[i >> 20];
        p[n - 1] = p[0];
        sum += (i << n) / n + (int)(i << 31) % (int)n;
    }}
    local[0] = sum;"""
HOT_KERNEL = """{t} *p = ({t} *)device;
    {t} *q = ({t} *)shared;
    int n = 0, width = 512 / sizeof *p < 8 ? 1 : 8, own = threadIdx.x % width;
    for (int i = 0; i < 400000; i++) {{
        if (i == 399990) p = ({t} *){p}, n = {n};
        if (i == 399995) q = ({t} *){p}, p = ({t} *){g};
        q[own] = p[own + n];
        p[own] = q[n];
    }}"""
PROTOTYPE = re.compile(r"^(__host__ |__device__ )?\w[\w ]*[ *](\w+)\(([\w\s,*=]+)\) \{", re.MULTILINE)


@functools.cache
def library(side):
    """The library's plain functions as (name, parameter types). Pure mathematics is left out."""
    paths = sorted((ROOT / "simtdbg/include/library").glob("[cd]*/*.h"))
    return [
        (name, [re.sub(r"(?<=[ *])\w+$", "", one.split("=")[0].strip()).strip() for one in listed.split(",")])
        for path in paths
        if path.stem not in ("math", "halves", "complex", "vectors", "rounding", "packed", "fp8", "wmma")
        and (path.parent.name == "device") == (side == "device")
        for marked, name, listed in PROTOTYPE.findall(path.read_text())
        if not name.startswith("__simt") and marked.strip("_ ") in ("", side)
        if not re.search(r"\b(T|Kernel)\b", listed)  # a template's
    ]


class Parts:
    """Fills an action's fields: a Pointer, a Good one, a Function, a Number, a String or a Type."""

    def __init__(self, random, side):
        self.random, self.side = random, side
        self.type = random.choice(TYPES)

    def __getitem__(self, field):
        return {
            "p": lambda: self.twisted(BASES[self.side]),
            "g": lambda: f"(void *){self.random.choice(GOOD[self.side])}",
            "f": lambda: self.twisted(
                ["twice", "large", "deep", "idle", self.random.choice(BASES[self.side])]
            ),
            "n": self.number,
            "s": self.format,
            "t": lambda: self.type,
        }[field]()

    def number(self):
        return f"(zero + {self.random.choice(self.random.choice([EDGES, EDGES[:8]]))}ll)"

    def twisted(self, bases):
        random = self.random
        bit, anything = f"(1ull << {random.randrange(64)})", f"{random.getrandbits(64)}ull"
        twists = ["", "", f"^ {bit}", f"^ {bit}", f"- {bit}", f"+ {self.number()}", f"+ lane * {bit}"]
        twists += [f"^ {anything}", f"+ ({random.randint(-40, 40)}ll << 40)", f"^ ({anything} & ~0ull >> 17)"]
        return f"(void *)(zero + (u64){random.choice(bases)} {random.choice(twists)})"

    def format(self):
        pick = self.random.choice
        widths = ["", "", "", "*", "7", "1$", "9$", "*2$", "99999", "2147483647", "9" * 30]

        def conversion():
            flags, size = pick(["", "", "-", "+#0", "'"]), pick(["", "", "hh", "l", "ll", "L", "z"])
            kind = pick([*"diuxscpnfgaeSm%[y", "[^]", "[z-a]", "\\xff", ""])
            return f"%{flags}{pick(widths)}{pick(['', '', '.' + pick(widths)])}{size}{kind}"

        return '"' + " ".join(conversion() for _ in range(self.random.randint(1, 3))) + '"'

    def argument(self, kind):
        usual = self.random.random() < 0.85
        if kind in HANDLES and usual:
            return HANDLES[kind][0]
        if kind == "FILE *" and usual:
            return self.random.choice(["stdin", "stdout"])
        if kind == "const char *" and self.random.random() < 0.6:
            return self.format()
        if "*" in kind:
            return f"({kind}){self['g' if usual else 'p']}"
        return f"wild<{kind}>({self.number()})"

    def action(self):
        if self.random.random() < (0.4 if self.side == "host" else 0.7):
            return self.random.choice(ACTIONS[self.side]).format_map(self)
        name, kinds = self.random.choice(library(self.side))
        litter = f"for (long &word : local) word = {self.number()}; " * (self.random.random() < 0.3)
        return f"{litter}{name}({', '.join(map(self.argument, kinds))});"


FILLER = """\
template <typename T> __host__ __device__ T wild(unsigned long long bits) {
    unsigned long long words[sizeof(T) / 8 + 1];
    for (auto &word : words) word = bits;
    return *(T *)words;
}
"""


def _program(random, side, actions, steps=MAX_STEPS):
    handles = [f"{kind} {name}; {make}" for kind, (name, make) in HANDLES.items() if name in actions]
    launch = random.choice(["1, 1", "1, 32, 64", "2, 70, 512"])
    sides = {"host": "", "device": "", side: actions}
    return program_case(
        random, FILLER + FRAME.format(handles=" ".join(handles), launch=launch, **sides), steps
    )


def wild(random):
    if random.random() < 0.1:
        return _program(random, "host", HOT_LOOP.format_map(Parts(random, "host")), steps=100_000_000)
    if random.random() < 0.15:
        case = _program(random, "device", HOT_KERNEL.format_map(Parts(random, "device")), steps=20_000_000)
        case.words[0] = "run"  # only that makes accesses in place
        return case
    side = random.choice(["host", "host", "device"])
    actions = [Parts(random, side).action() for _ in range(random.randint(1, 4))]
    return _program(random, side, "\n    ".join(actions))
