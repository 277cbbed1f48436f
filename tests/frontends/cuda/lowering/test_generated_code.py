"""Properties of the IR that the engine and the debugger rely on."""

from simtdbg.ir import code
from tests.frontends.cuda.compiling import compiled
from tests.support import run_source


def test_an_endless_loop_owns_its_jump():
    entry = compiled("int main() {\n for (long i = 0;; i++) {}\n}").entry()
    main = next(one for one in code.reachable(entry) if one.name == "main")
    assert {block.terminator.span.line for block in main.blocks} == {2}


def test_a_local_has_the_alignment_that_comes_first():
    kernel = compiled("__global__ void k() { __align__(16) char a[16]; alignas(32) char b[4]; }").kernel("k")
    assert [(local.name, local.alignment) for local in kernel.locals] == [("a", 16), ("b", 32)]


def test_wide_numbers_on_the_device():
    text = """
        __global__ void k(unsigned long long a) {
            unsigned long long rest = (unsigned __int128)a * a % 1000000007;
            printf("%llu %d", rest, 1.0L / 3 == 1.0 / 3);  // nvcc computes a long double as a double
        }
        int main() { k<<<1, 1>>>(~0ull); cudaDeviceSynchronize(); }
    """
    assert run_source(text).stdout == f"{(2**64 - 1) ** 2 % 1000000007} 1"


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
