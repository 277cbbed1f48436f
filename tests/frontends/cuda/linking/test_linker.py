"""Linking several files, and the initial values of static variables."""

import pytest

from simtdbg.base.errors import CompileError, UnsupportedError
from tests.frontends.cuda.compiling import output_of
from tests.support import run_source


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


def test_a_declaration_that_disagrees_with_its_definition():
    with pytest.raises(UnsupportedError, match="declared as"):
        output_of(a_cu="float3 f(); int main() { return f().z; }", b_cu="int f() { return 2; }")


def test_a_function_defined_in_two_files():
    with pytest.raises(CompileError, match="two files"):
        output_of(a_cu="int f() { return 1; } int main() {}", b_cu="int f() { return 2; }")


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
