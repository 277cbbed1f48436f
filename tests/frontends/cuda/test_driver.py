"""Kernels without a `main`, long programs, and a debugger's expressions."""

import pytest

from simtdbg.base.errors import CompileError
from simtdbg.ir import code
from tests.frontends.cuda.compiling import compiled
from tests.support import run_source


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


def test_long_programs():
    chain = " else ".join(f"if (n == {case}) n = 0;" for case in range(600))
    total = " + ".join(["n"] * 1500)
    assert (
        run_source(f"int main(int n, char **) {{ n += 1500; {chain} return {total} == 2251500; }}").status
        == 1
    )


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
        compilation.expression(text, call, scope, {}).type.name for text in ("captured", "TWICE(q)", "&early")
    ]
    assert types == ["short", "float", "int *"]
    with pytest.raises(CompileError, match="'late'"):
        compilation.expression("late", call, scope, {})
