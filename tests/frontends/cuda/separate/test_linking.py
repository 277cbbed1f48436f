"""What crosses from one file to another. The host programs print the same when g++ builds them."""

import numpy as np
import pytest

import simtdbg
from simtdbg.base.errors import CompileError, UndefinedError, UnsupportedError
from simtdbg.base.source import SourceFile
from simtdbg.devices.catalog import load_device
from simtdbg.program import Build, Program
from tests.debugger.support import Driver
from tests.frontends.cuda.compiling import output_of
from tests.support import start

# A header's text, each file's own text by its name, and the output.
HOST_PROGRAMS = {
    "the library's state": (
        "#include <cstdlib>\n#include <cerrno>\n#include <iostream>\n#include <string>\n#include <vector>\n"
        "std::string more(std::vector<int> &);",
        {
            "a.cpp": """int main() {
                std::vector<int> v{1}; srand(7); int first = rand(); srand(7); std::cout << std::hex;
                std::string s = more(v); std::cout << s << (v[1] == first) << errno << std::endl; }""",
            "b.cpp": """std::string more(std::vector<int> &v) {
                v.push_back(rand()); std::cout << 255; errno = 26; return "-"; }""",
        },
        "ff-11a\n",
    ),
    "statics of inline functions and templates": (
        """struct Loud { int n = printf("made "); };
        inline int &count() { static Loud once; static int n = once.n; return n; }
        template <class T> int &tally() { static int n; return n; }
        template <class T> struct Box { static int n; }; template <class T> int Box<T>::n = printf("box ");
        namespace { struct Own {}; } static int own; static int &mine() { static int n; return n; }
        void bump();""",
        {
            "a.cpp": """int main() { count()++; bump();
                printf("%d %d %d %d %d %d", count(), tally<Loud>(), tally<Own>(), Box<Loud>::n,
                       own, mine()); }""",
            "b.cpp": """void bump() {
                count()++, tally<Loud>()++, tally<Own>()++, Box<Loud>::n++, own++, mine()++; }""",
        },
        "box made 7 1 0 5 0 0",
    ),
    "pointers to a header's functions": (
        """inline int one() { return 1; } template <class T> int size() { return sizeof(T); }
        static int own() { return 2; } extern int (*const table[3])();""",
        {
            "a.cpp": """int main() {
                printf("%d%d%d%d", table[0] == one, table[1] == size<int>, table[2] == own, table[1]()); }""",
            "b.cpp": "int (*const table[3])() = {one, size<int>, own};",
        },
        "1104",
    ),
    "the order of constructors and destructors": (
        """struct Say { char c; Say(char c) : c(c) { putchar(c); } ~Say() { putchar(c - 32); } };""",
        {
            "a.cpp": "Say a('a'), b('b');",
            "b.cpp": "static Say c('c'); int main() { putchar('-'); }",
            "c.cpp": "Say d('d');",
        },
        "abcd-DCBA",
    ),
    "an exception through a file that has no catch": (
        """#include <typeinfo>
        struct Base { virtual ~Base(); virtual int f() const; }; struct Error : Base { int f() const; };
        void middle(); void fail(); const std::type_info &type();""",
        {
            "a.cpp": """struct Other {}; int main() {
                try { middle(); } catch (Other &) {} catch (const Base &e) {
                    printf("%d%d%d", e.f(), typeid(e) == type(), !dynamic_cast<const Error *>(&e)); } }""",
            "b.cpp": """struct Guard { ~Guard() { printf("left "); } };
                void middle() { Guard g; fail(); printf("not here"); }""",
            "c.cpp": """Base::~Base() {} int Base::f() const { return 1; } int Error::f() const { return 2; }
                void fail() { throw Error(); } const std::type_info &type() { return typeid(Error); }""",
        },
        "left 210",
    ),
    "replaced allocators and library functions": (
        "#include <cstddef>\nstruct Base { virtual ~Base() {} }; Base *make();",
        {
            "a.cpp": 'extern "C" int toupper(int); int main() { delete new int(toupper(1)); delete make(); }',
            "b.cpp": """#include <cstdlib>
                void *operator new(size_t n) { printf("new%d ", (int)n); return malloc(n); }
                extern "C" int toupper(int n) { return printf("own "); }
                struct Derived : Base { void operator delete(void *p) { printf("freed"); free(p); } };
                Base *make() { return new Derived; }""",
        },
        "new4 own new8 freed",
    ),
    "thread_local variables": (
        "#include <thread>\nextern thread_local int plain, started;",
        {
            "a.cpp": """void show() { int a = plain++, b = started++; printf("%d %d,", a, b); }
                int main() { show(); std::thread(show).join(); show(); }""",
            "b.cpp": "int next = 10; thread_local int plain = 3, started = next++;",
        },
        "3 10,3 11,4 11,",
    ),
    "overloads of a C function": (
        "",
        {
            "a.cpp": """int twice(float); extern "C" int twice(int n) { return twice(n + 0.5f); }
                int main() { printf("%d", twice(1)); }""",
            "b.cpp": "int twice(float x) { return 2 * x; }",
        },
        "3",
    ),
    "C without prototypes": (
        "struct node { int value; }; int shared;",
        {
            "a.c": """struct node *make(); double half();
                int main() { printf("%d %g %d %d", make(4)->value, half(3.0), add(1, 2), shared); }""",
            "b.c": """int shared = 5; struct node *make(int n) {
                    static struct node it; it.value = n; return &it; }
                double half(x) float x; { return x / 2; } int add(int a, int b) { return a + b; }""",
        },
        "4 1.5 3 5",
    ),
    "an instance that only its own file brings about": (
        "template <class T> struct Box { T get(); }; int use();",
        {
            "a.cpp": 'int main() { printf("%d%d", Box<int>().get(), use()); }',
            "b.cpp": """template <class T> T Box<T>::get() { return 4; }
                int use() { return Box<int>().get(); }""",
        },
        "44",
    ),
}


def files_of(header, texts):
    return [SourceFile(name, f"#include <stdio.h>\n{header}\n{text}\n") for name, text in texts.items()]


@pytest.mark.parametrize("name", HOST_PROGRAMS)
def test_host_programs(name):
    header, texts, expected = HOST_PROGRAMS[name]
    run = start(Program(files_of(header, texts), Build(load_device("h100"))), checks=True)
    assert run.execution.finish()
    assert (run.stdout, run.faults) == (expected, [])


def test_device_code_and_data():
    main = """
        extern float table[2]; void scale(); __device__ int meet(int);
        __global__ void k() { printf("%d", meet(threadIdx.x)); }
        int main() {
            float values[2] = {2, 3};
            cudaMemcpyToSymbol(table, values, sizeof values);
            cudaLaunchKernel((void *)scale, 1, 1, 0, 0, 0);
            k<<<1, 2>>>();
            cudaDeviceSynchronize();
        }
    """
    other = """
        __constant__ float table[2];
        __global__ void scale() { printf("%g ", table[0] * table[1]); }
        __device__ int meet(int x) { asm volatile("bar.sync 1, 32;"); return x + 4; }
    """
    assert output_of(a_cu=main, b_cu=other) == "6 45"


def test_wgmma_is_refused_where_its_checks_cannot_follow_it():
    main = "__device__ void f(); __global__ void k() { f(); } int main() { k<<<1, 128>>>(); }"
    other = """__device__ void f() { float d[4] = {};
        asm volatile("wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 "
                     "{%0, %1, %2, %3}, %4, %4, 1, 1, 1, 0, 0;"
                     : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3]) : "l"(0L)); }"""
    with pytest.raises(UnsupportedError, match="wgmma in a kernel that uses device code"):
        output_of(a_cu=main, b_cu=other)


def test_only_what_is_reached_must_be_defined_or_supported():
    other = """int absent(); int unused() { return absent(); }
        int used() { return 1; } void odd() { _Complex float z; }"""
    assert output_of(a_cu='int used(); int main() { printf("%d", used()); }', b_cu=other) == "1"


@pytest.mark.parametrize(
    ("first", "second", "kind", "words", "place"),
    [
        (
            "int f();",
            "int g();\nint h() { return g(); }\nint f() { return g(); }",
            UndefinedError,
            "'g",
            "b.cu:3",
        ),
        (
            "int f();",
            "extern int g;\nint h() { return g; }\nint f() { return g; }",
            UndefinedError,
            "'g",
            "b.cu:3",
        ),
        ("int f();", "static int f() { return 1; }", UndefinedError, "none of the files", "a.cu:2"),
        ("int f();", "\nint f() { _Complex float z; }", UnsupportedError, "omplex", "b.cu:2"),
        ("int f(int = 0);", "\nint f(_Complex float z) { }", UnsupportedError, "omplex", "b.cu:2"),
        ("int f();", "__device__ int f() { return 1; }", CompileError, "host code cannot call", "a.cu:2"),
        ("int f();", "int f() { return 1; }\nint g() { return x; }", CompileError, "'x'", "b.cu:2"),
        ("int f();", "int f() { return 1; }\nint main(int, char **) {}", CompileError, "two files", "b.cu:2"),
    ],
)
def test_errors(first, second, kind, words, place):
    for _ in range(2):  # and from the cache
        with pytest.raises(kind, match=words) as raised:
            output_of(a_cu=first + "\nint main() { return f(); }", b_cu=second)
        assert (type(raised.value) is UndefinedError) == (kind is UndefinedError)
        assert str(raised.value).startswith(place)


DEBUGGED = {
    "shape.h": """struct Point { int x, y; int sum() const { return x + y; } };
        static int own;
        inline int next() { static int n;
            return ++n; }
        template <class T> T twice(T x) { return 2 * x; }
        extern int total; int add(int); int never_called(int);""",
    "a.cu": """#include "shape.h"
        #define LIMIT 5
        __global__ void fill(int *);
        int main() {
            Point p = {1, 2}; own = 3;
            next(); add(p.x);
            return next(); }""",
    "b.cu": """#include "shape.h"
        #define LIMIT 6
        int total = 10;
        int add(int n) { own = 4;
            next();
            return total += n; }
        int never_called(int n) { return n + own + total; }
        __device__ int seven();
        __global__ void fill(int *out) {
            *out = seven(); }""",
    "c.cu": "__device__ int seven() { return 7; }",
}


@pytest.fixture
def debugged(tmp_path):
    for name, text in DEBUGGED.items():
        (tmp_path / name).write_text(text)
    return sorted(tmp_path.glob("*.cu"))


def test_the_debugger_sees_each_file_as_it_was_compiled(debugged):
    for _ in range(2):  # and from the cache
        Driver(program=Program.from_paths(debugged, Build(load_device("h100")))).play("""
            > break shape.h:4
            > run
            > continue
            > backtrace
            add
            > print n
            = 1
            > up
            > print own * LIMIT + n
            = 25
            > print twice(own) + n
            = 9
            > up
            > print own * LIMIT + total
            = 25
            > print twice(own) + p.x + p.y + never_called(p.y)
            = 25
            > print [] { return twice(1); }()
            = 2
            > print [] { return twice(2); }()
            = 4
            > continue
            > print total
            = 11
        """)


def test_a_container_is_shown_in_a_file_that_only_passes_it_on():
    header = "#include <map>\nusing Map = std::map<int, char>; void pass(Map &); void take(Map &);"
    texts = {
        "a.cpp": "void take(Map &) {} int main() { Map m; m[1] = 'x'; pass(m); }",
        "b.cpp": "void pass(Map &m) { take(m); }",
    }
    debugger = Driver(program=Program(files_of(header, texts), Build(load_device("h100"))))
    for shown in debugger("break pass", "run", "info args"), debugger.value("m"):
        assert shown.endswith("{[1] = 120 'x'}")


def test_kernels_of_several_files_from_python(tmp_path):
    (tmp_path / "a.cu").write_text("extern __device__ int n; __global__ void get(int *out) { *out = ++n; }")
    (tmp_path / "b.cu").write_text(
        "__device__ int n = 4; template <class T> __global__ void scale(T *out, T by) { *out = n * by; }"
    )
    program, out = simtdbg.load(tmp_path / "a.cu", tmp_path / "b.cu"), np.zeros(1, np.int32)
    program.kernel("get")[1, 1](out)
    assert out[0] == 5
    for by in np.float32(2), np.float64(3):
        program.kernel("scale")[1, 1](out := np.zeros(1, type(by)), by)
        assert out[0] == 4 * by


def test_a_launch_of_a_kernel_that_another_file_defines(debugged, command):
    assert "{7}" in command("run", *debugged, "--launch", "fill<<<1, 1>>>(zeros(1))").stderr
    assert "no kernel 'fil'; there is fill" in command("run", *debugged, "--launch", "fil<<<1, 1>>>()").stderr
