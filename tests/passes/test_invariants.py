"""What must hold of any function, tried on generated ones."""

import random
from itertools import combinations

import pytest

from simtdbg.base.source import SourceFile
from simtdbg.frontends import CompileOptions, compile_files
from simtdbg.ir.analysis.liveness import assign_rows
from simtdbg.ir.code import Access, Function, Move, Return, Side, reachable
from simtdbg.ir.scalars import Scalar
from simtdbg.ir.values import Constant, Register
from simtdbg.ir.verifier import InvalidCodeError, verify
from simtdbg.passes.pipeline import prepare, prepare_expression
from tests.frontends.cuda.differential.generators import DIGEST, PRELUDE, VARIABLES, Statements
from tests.support import run_source


def lowered(source):
    compilation = compile_files([SourceFile("test.cu", source)], CompileOptions((), {}, (), 900))
    functions = [each for each in reachable(compilation.entry()) if isinstance(each, Function)]
    return compilation, [function for function in functions if function.name == "f"]


def generated(seed):
    body = Statements(random.Random(seed), may_return=True).block(3)
    source = f"""{PRELUDE}
        __host__ __device__ long f(int lane) {{ {VARIABLES} {body} return {DIGEST}; }}
        __global__ void k() {{ f(threadIdx.x); }}
        int main() {{ f(0); k<<<1, 1>>>(); }}"""
    return lowered(source)[1]


def live_sets(function):
    """After each instruction, by the textbook's slow method."""
    after = {instruction: set() for instruction in function.instructions()}

    def before(each):
        return after[each] - set(each.results) | {o for o in each.operands if isinstance(o, Register)}

    while True:
        size = sum(map(len, after.values()))
        for block in reversed(function.blocks):
            following = [target.instructions[0] for target in block.terminator.targets]
            for instruction in reversed(block.instructions):
                after[instruction].update(*map(before, following))
                following = [instruction]
        if size == sum(map(len, after.values())):
            return after


@pytest.mark.parametrize("seed", range(8))
def test_generated_functions(seed):
    for function in generated(seed):
        verify(function)
        plain = list(function.instructions())
        layout = list(function.blocks)
        prepare(function)
        verify(function)

        rows = assign_rows(function)
        assert [rows[each] for each in function.parameters] == list(range(len(function.parameters)))
        assert len(set(rows.values())) < len(rows)
        for instruction, live in live_sets(function).items():
            assert len({rows[each] for each in {*live, *instruction.results}}) == len(
                {*live, *instruction.results}
            )
        for a, b in combinations(rows, 2):
            assert rows[a] != rows[b] or (a.type.size == b.type.size and not a.name and not b.name)

        kept = [block for block in function.blocks if block in layout]
        assert kept == sorted(kept, key=layout.index)
        accesses = [each for each in function.instructions() if isinstance(each, Access) and each in plain]
        assert accesses == sorted(accesses, key=plain.index)


def test_every_statement_keeps_its_stop():
    source = """
        __host__ __device__ void f(int a) {
            int b; a; (void)0; a = a; sizeof a;
            for (b = 0; b < a; b) { if (a) {} else {} if (b) continue; break; }
            do { a + 1; } while (0);
            switch (1) { default: a; }
            goto next; next: return;
        }
        __global__ void k() { f(1); }
        int main() { f(1); k<<<1, 1>>>(); }"""
    _, functions = lowered(source)
    assert {function.side for function in functions} == set(Side)
    for function in functions:
        stops = {each.statement for each in function.instructions()}
        prepare(function)
        assert {each.statement for each in function.instructions()} == stops


def test_copying_an_uninitialised_narrow_member_is_no_use_of_it():
    source = """
        struct Part { int x; char c; bool b; };
        int main() {
            Part a, b;
            a.x = 7;
            auto both = std::make_pair(a, 1);
            std::swap(both.first, b);
            return std::make_pair(std::exchange(b, a), 2).first.x;
        }"""
    assert run_source(source, checks=True).status == 7


@pytest.mark.parametrize(
    ("expression", "arguments", "updates"),
    [
        ("a + 1", ["a"], []),
        ("a", ["a"], []),
        ("s", ["s.x", "s.y"], []),
        ("a > 0 ? s.x : a", ["a", "s.x", "s.y"], []),
        ("table[a] = 1", ["a", "table"], []),
        ("a = s.y", ["a", "s.x", "s.y"], ["a"]),
        ("(&s.x)[a]++", ["a", "s.x", "s.y"], ["s.x", "s.y"]),
    ],
)
def test_expressions(expression, arguments, updates):
    compilation, [function] = lowered(
        "int f(int a) { int2 s = {a, 2}; int table[2] = {}; return table[a] + s.x; } int main() { f(1); }"
    )
    prepare(function)
    scope = next(
        each.scope for each in function.instructions() if each.statement and "return" in each.statement.text
    )
    compiled = compilation.expression(expression, function, scope, {})
    prepare_expression(compiled)
    verify(compiled.function)
    assert sorted(each.name for each in compiled.arguments) == arguments
    assert [each.name for each in compiled.updates] == updates
    assert len(compiled.function.results) == 1 + len(updates)


@pytest.mark.parametrize(
    ("operand", "message"),
    [(Constant(Scalar.S64, 1), "its operands are"), (Register(Scalar.S32), "neither written nor undefined")],
)
def test_the_verifier_refuses_a_wrong_operand(operand, message):
    _, [function] = lowered("int f() { int a = 1; return a; } int main() { f(); }")
    prepare(function)
    next(each for each in function.instructions() if isinstance(each, Move)).operands = [operand]
    with pytest.raises(InvalidCodeError, match=message):
        verify(function)


def test_the_verifier_refuses_an_early_return():
    _, [function] = lowered("int f(int a) { if (a) a++; return a; } int main() { f(1); }")
    assert isinstance(function.blocks[-1].terminator, Return)
    function.blocks.reverse()
    with pytest.raises(InvalidCodeError, match="last instruction"):
        verify(function)
