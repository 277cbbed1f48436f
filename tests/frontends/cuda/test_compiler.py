"""Linking, the two sides of a file, kernels without a `main`, and what the debugger relies on."""

import pytest

from simtdbg.base.errors import CompileError, UnsupportedError
from simtdbg.base.source import SourceFile
from simtdbg.devices.catalog import load_device
from simtdbg.frontends.cuda.compiler import compile_files
from simtdbg.frontends.cuda.options import CompileOptions
from simtdbg.ir import code
from simtdbg.program import Build, Program
from tests.support import MAX_STEPS, run_source, start


def compiled(text):
    return compile_files([SourceFile("test.cu", text)], CompileOptions())


def output_of(**texts):
    files = [SourceFile(name.replace("_", "."), text) for name, text in texts.items()]
    run = start(Program(files, Build(load_device("h100"))))
    assert run.execution.finish(MAX_STEPS)
    assert not run.faults
    return run.stdout


def test_files_link():
    header = """
        struct Total { int n; void add(int); static int made; virtual int get(); };
        template <class T> T scaled(T);
        inline int ticket() { static int next = 0; return next++; }
        extern int shared; extern __device__ int on_device;
        extern "C" int from_c(int *);
        __device__ int helper(int);
    """
    main = """
        static int own() { return 1; }
        int other();
        __global__ void k() { printf("%d\\n", helper(on_device)); }
        int main() {
            Total t; t.n = 0; t.add(shared); ticket();
            int o = other();
            printf("%d %d %g %d %d %d\\n", t.get(), Total::made, scaled(1.5f), own(), o, from_c(&t.n));
            k<<<1, 1>>>();
            cudaDeviceSynchronize();
        }
    """
    second = """
        static int own() { return 20; }
        int shared = 7, Total::made = 3; __device__ int on_device = 4;
        void Total::add(int x) { n += x; }
        int Total::get() { return n; }
        template <class T> T scaled(T x) { return 2 * x; }
        template float scaled<float>(float);
        int other() { return own() + ticket(); }
        __device__ int helper(int x) { return x * x; }
    """
    in_c = "int from_c(int *p) { int *new = malloc(4), r = *new = *p + 1; free(new); return r; }"
    assert output_of(a_cu=header + main, b_cu=header + second, c_c=in_c) == "7 3 3 1 21 8\n16\n"


def test_friends_defaulted_members_and_inline_variables_link():
    header = """
        struct Pair {
            int a = 1, b = 2;
            Pair();
            ~Pair();
            friend Pair operator-(const Pair &);
            static inline int ticket = printf("once ");
        };
        inline int other = printf("and once ");
        Pair swapped(Pair);
    """
    main = 'int main() { Pair p = swapped(-Pair()); printf("%d %d %d", p.a, p.b, Pair::ticket + other); }'
    second = """
        Pair::Pair() = default;
        Pair::~Pair() = default;
        Pair operator-(const Pair &p) { Pair q; q.a = -p.a; return q; }
        Pair swapped(Pair p) { Pair q; q.a = p.b, q.b = p.a; return q; }
    """
    assert output_of(a_cu=header + main, b_cpp=header + second) == "once and once 2 -1 14"


def test_c_is_freer_than_cpp():
    in_c = """
        struct P { int x, y; };
        enum E { A, B };
        char letters[3] = "abc";
        int from_c(void) {
            struct P p = {.y = 2, .x = 1};
            enum E e = 1;
            int *q = 0;
            _Bool set = 4;
            return p.x * 10 + p.y + e + sizeof('a') + sizeof letters + !q + set;
        }
    """
    assert output_of(a_cu='extern "C" int from_c(); int main() { printf("%d", from_c()); }', b_c=in_c) == "22"


def test_an_included_file_has_its_includers_language(tmp_path):
    (tmp_path / "part.c").write_text("static int size() { return sizeof 'a'; }")
    (tmp_path / "part.h").write_text("#ifndef __cplusplus\nstatic int class = sizeof 'a';\n#endif\n")
    (tmp_path / "b.c").write_text('#include "part.h"\nconst int n = 5; int in_c() { return class; }')
    main = 'extern "C" int in_c(); extern const int n; int main() { printf("%d%d%d", size(), in_c(), n); }'
    (tmp_path / "a.cu").write_text(f'#include "part.c"\n{main}')
    run = start(
        Program([SourceFile.read(tmp_path / name) for name in ("a.cu", "b.c")], Build(load_device("h100")))
    )
    assert run.execution.finish(MAX_STEPS)
    assert run.stdout == "145"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("int main() { return halve(1.0); } double halve(double x) { return x / 2; }", "without a prototype"),
        ("int f(); int main() { return f(1); } int f(double x) { return x; }", "without a prototype"),
        ("#include <complex.h>\nint main() { double complex z; }", "complex"),
        ("struct A { int n, more[]; } a = {1, {2}}; int main() { return a.n; }", "flexible array"),
    ],
)
def test_c_that_is_refused(text, words):
    with pytest.raises(UnsupportedError, match=words):
        compile_files([SourceFile("test.c", text)], CompileOptions()).entry()


def test_an_expression_names_the_tags_of_c():
    text = "struct node { int a[3]; }; enum colour { RED }; int main() {}"
    compilation = compile_files([SourceFile("test.c", text)], CompileOptions())
    for tag in "struct node", "enum colour":
        assert compilation.expression(f"({tag} *)0", None, None).type.name == f"{tag} *"


def test_a_c_file_with_a_kernel_is_cuda():
    text = """
        __global__ void k(bool b) { printf("%d", b); }
        int main() { dim3 grid(2); k<<<grid, 1>>>(true); cudaDeviceSynchronize(); }
    """
    assert output_of(a_c=text) == "11"


def test_a_placement_delete_is_refused_only_when_it_is_due():
    text = """
        struct A {
            A(int n) { if (n) throw n; }
            void *operator new(size_t size, int) { return malloc(size); }
            void operator delete(void *block, int) { free(block); }
        };
        int main(int count, char **) { try { new (0) A(count - 1); puts("made"); } catch (int) {} }
    """
    assert run_source(text).stdout == "made\n"
    with pytest.raises(UnsupportedError, match="placement"):
        run_source(text, args=["throw"])


def test_a_base_that_an_object_has_twice_is_refused():
    text = """
        struct A { int n; }; struct B : A {}; struct C : A {}; struct D : B, C {};
        int main() { try { throw D(); } catch (A &) {} }
    """
    with pytest.raises(UnsupportedError, match="twice"):
        run_source(text)


def test_an_endless_loop_owns_its_jump():
    entry = compiled("int main() {\n for (long i = 0;; i++) {}\n}").entry()
    main = next(one for one in code.reachable(entry) if one.name == "main")
    assert {block.terminator.span.line for block in main.blocks} == {2}


def test_a_constructors_initialisers_see_their_own_side():
    text = """
        #ifdef __CUDA_ARCH__
        #define SIDE 1
        #else
        #define SIDE 2
        #endif
        struct S { int side; __host__ __device__ S() : side(SIDE) {} };
        __global__ void k() { printf("%d", S().side); }
        int main() { k<<<1, 1>>>(); cudaDeviceSynchronize(); printf("%d", S().side); }
    """
    assert run_source(text).stdout == "12"


def test_a_local_has_the_alignment_that_comes_first():
    kernel = compiled("__global__ void k() { __align__(16) char a[16]; alignas(32) char b[4]; }").kernel("k")
    assert [(local.name, local.alignment) for local in kernel.locals] == [("a", 16), ("b", 32)]


def test_an_exception_stops_at_noexcept():
    text = 'void f() noexcept { throw 1; } int main() { try { f(); } catch (int) { puts("caught"); } }'
    run = run_source(text, may_fault=True)
    assert (run.stdout, run.stderr) == ("", "terminate called after throwing an instance of 'int'\n")


def test_a_declaration_that_disagrees_with_its_definition():
    with pytest.raises(UnsupportedError, match="declared as"):
        output_of(a_cu="float3 f(); int main() { return f().z; }", b_cu="int f() { return 2; }")


def test_a_function_defined_in_two_files():
    with pytest.raises(CompileError, match="two files"):
        output_of(a_cu="int f() { return 1; } int main() {}", b_cu="int f() { return 2; }")


def test_each_side_sees_its_own_cuda_arch():
    text = """
        #if __CUDA_ARCH__ < 600
        __device__ double atomicAdd(double *, double) { return -1; }
        #endif
        #ifdef __CUDA_ARCH__
        __device__ int version() { return __CUDA_ARCH__; }
        constexpr int step = 1;
        #else
        constexpr int step = 2;
        #endif
        namespace n { struct S { __host__ __device__ static int where() {
        #ifdef __CUDA_ARCH__
            return version() + threadIdx.x + step;
        #else
            return rand() < 0;
        #endif
        } }; }
        __device__ double total = 2;
        __global__ void k() { printf("%d %g\\n", n::S::where(), atomicAdd(&total, 1.0)); }
        int main() { k<<<1, 1>>>(); cudaDeviceSynchronize(); printf("%d\\n", n::S::where()); }
    """
    assert run_source(text).stdout == "901 2\n0\n"


def test_the_host_cannot_use_a_variable_that_differs_by_side():
    text = "#ifdef __CUDA_ARCH__\nconst int n = 1;\n#else\nconst int n = 2;\n#endif\nint main() { return n; }"
    with pytest.raises(UnsupportedError, match="__CUDA_ARCH__"):
        compiled(text).entry()


def test_the_host_cannot_read_a_device_variable():
    assert run_source("__device__ int n = 4; int main() { return n; }", may_fault=True).faults


def test_a_users_declaration_beats_the_librarys():
    text = """
        #include <iostream>
        using namespace std;
        int count = 3, y1 = 4;
        float reduce(float *first, float *last, int times) { return -1; }
        int abs(int) { return 9; }
        float a[2] = {1, 2};
        int main() { cout << count << y1 << reduce(a, a + 2, 2L) << abs(1) << abs(-2.5); }
    """
    assert run_source(text).stdout == "34-192.5"


def test_a_users_operators_for_vector_types_are_found_by_their_arguments():
    text = """
        #include <numeric>
        float2 operator+(float2 a, float2 b) { return {a.x + b.x, a.y + b.y}; }
        namespace inner {
        struct Hides {};
        Hides operator+(Hides, Hides);
        float2 twice(float2 a) { return a + a; }
        }
        float2 v[] = {{1, 2}, {3, 4}};
        int main() { printf("%g", inner::twice(std::accumulate(v, v + 2, float2{})).y); }
    """
    assert run_source(text).stdout == "12"


def test_wide_numbers_on_the_device():
    text = """
        __global__ void k(unsigned long long a) {
            unsigned long long rest = (unsigned __int128)a * a % 1000000007;
            printf("%llu %d", rest, 1.0L / 3 == 1.0 / 3);  // nvcc computes a long double as a double
        }
        int main() { k<<<1, 1>>>(~0ull); cudaDeviceSynchronize(); }
    """
    assert run_source(text).stdout == f"{(2**64 - 1) ** 2 % 1000000007} 1"


def test_kernels_without_a_main():
    compilation = compiled("""
        namespace ops { __global__ void fill(float *out,
                                             int n) {} }
        template <class T, int N> __global__ void __launch_bounds__(N) scale(T *x, char c, T by) {}
    """)
    assert compilation.entry() is None
    assert [(k.name, k.signature, k.is_template) for k in compilation.kernels()] == [
        ("ops::fill", "(float *out, int n)", False),
        ("scale", "(T *x, char c, T by)", True),
    ]
    scale = compilation.kernel("scale<double, 2 * 64>")
    assert (scale.name, scale.max_threads) == ("scale<double, 128>", 128)
    assert [(field.name, field.offset) for field in scale.arguments.fields] == [
        ("x", 0),
        ("c", 8),
        ("by", 16),
    ]


def test_statements_branches_and_accesses_have_their_spans():
    kernel = compiled("""
        __global__ void k(float4 *p, int n) {
            __shared__ int s[4];
            int unset;
            for (int i = 0; i < n; i++)
                if (i > 1 && s[i - 1]) p[i] = p[0];
        }
    """).kernel("k")
    instructions = list(kernel.instructions())
    assert [one.statement.text for one in instructions if one.statement] == [
        "int i = 0;",
        "i < n",
        "if (i > 1 && s[i - 1])",
        "p[i] = p[0];",
        "i++",
        "}",
    ]
    branches = [one for one in instructions if isinstance(one, code.Branch)]
    assert [one.kind.name for one in branches] == ["LOOP", "HIDDEN", "IF"]
    assert branches[-1].span.text == "i > 1 && s[i - 1]"
    assert [variable.name for variable in branches[-1].scope.variables()] == ["i", "unset", "s", "n", "p"]
    (vector,) = [one for one in instructions if isinstance(one, code.Load) and len(one.results) == 4]
    assert vector.span.text == "p[0]"


def test_a_program_that_never_catches_pays_nothing():
    def branches(rest):
        text = "struct A { ~A() {} }; void f(); void g() { A a; f(); } void f() { throw 1; }" + rest
        (g,) = [one for one in code.reachable(compiled(text).entry()) if one.name == "g"]
        return sum(isinstance(one, code.Branch) for one in g.instructions())

    assert branches("int main() { g(); }") == 0
    assert branches("int main() { try { g(); } catch (int) {} }") == 1


@pytest.mark.parametrize("handler", ["", "try {} catch (int) {}"])
def test_an_uncaught_exception_aborts(handler):
    text = f'#include <stdexcept>\nint main() {{ {handler} throw std::runtime_error("why"); }}'
    run = run_source(text, may_fault=True)
    assert "instance of 'std::runtime_error'\n  what():  why\n" in run.stderr
    assert run.status == 134 or run.faults


def test_long_programs():
    chain = " else ".join(f"if (n == {case}) n = 0;" for case in range(600))
    total = " + ".join(["n"] * 1500)
    assert (
        run_source(f"int main(int n, char **) {{ n += 1500; {chain} return {total} == 2251500; }}").status
        == 1
    )


def test_large_arrays_of_objects_start_initialised():
    text = """
        struct S { int x = 3; char c; };
        struct Empty { int x; __device__ Empty() {} };
        S on_host[1 << 10][1 << 10];
        __device__ Empty on_device[1 << 20];
        __global__ void k() { printf("%d", on_device[5].x); }
        int main() { k<<<1, 1>>>(); cudaDeviceSynchronize(); printf("%d", on_host[1023][1023].x); }
    """
    assert run_source(text).stdout == "03"


def test_an_expression_sees_what_is_in_scope_at_its_instruction():
    compilation = compiled("""
        #define TWICE(x) (2 * (x))
        int main() {
            short captured = 1;
            auto f = [&](float q) { int early = 1; char late = 2; return q + captured; };
            f(1);
        }
    """)
    (call,) = [one for one in code.reachable(compilation.entry()) if one.name.endswith("operator()")]
    scope = next(one.scope for one in call.instructions() if one.statement)
    types = [
        compilation.expression(text, call, scope).type.name for text in ("captured", "TWICE(q)", "&early")
    ]
    assert types == ["short", "float", "int *"]
    with pytest.raises(CompileError, match="'late'"):
        compilation.expression("late", call, scope)
