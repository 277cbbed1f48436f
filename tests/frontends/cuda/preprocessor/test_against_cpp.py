"""GNU cpp is the reference for what comes out."""

import random
import shutil
import subprocess
from pathlib import Path

import pytest

from simtdbg.base.errors import CompileError
from simtdbg.base.source import SourceFile
from simtdbg.frontends.cuda.preprocessor import Preprocessor
from simtdbg.frontends.cuda.preprocessor.lexer import tokenize

pytestmark = pytest.mark.skipif(not shutil.which("cpp"), reason="needs cpp")


def ours(text):
    preprocessor = Preprocessor([], {}, [], system_dir=Path("nowhere"))
    try:
        return [token.text for token in preprocessor.run(SourceFile("<stdin>", text))]
    except CompileError:
        return None


def theirs(text):
    command = ["cpp", "-xc++", "-std=gnu++17", "-P", "-undef", "-w"]
    result = subprocess.run(command, input=text, capture_output=True, text=True)
    return None if result.returncode else [token.text for token in tokenize(SourceFile("", result.stdout))]


STRINGIZE = "#define S(...) #__VA_ARGS__\n#define X(...) S(__VA_ARGS__)\n"
CASES = [
    "#if true && !false\nyes\n#endif",
    "#define f 2\n1.f 1'000 0x1p-3f 1e+f .5f f",
    "#define M -1\n-M",
    '#define a 1\nR"x(a )" \\\n // "\n)x" a u8R"(a)" L\'a\' "a\\"a"',
    "#define AB 3\nA\\\nB A\\\r\nB // comment \\\n AB\n/\\\n* AB *\\\n/ AB",
    "#define f(x) x g\n#define g(x) f(x)\nf(1)(2)(3)(4)",
    "#define f(a) a*g\n#define g(a) f(a)\nf(2)(9)",
    "#define obj f(obj\n#define f(x) [x]\nobj)",
    "#define L(f, ...) p(f, ## __VA_ARGS__)\nL(a) L(a,) L(a, b, c) L(a, L(b))",
    "#define L(...) p(0, ## __VA_ARGS__)\nL() L(a)",
    "#define L(f, rest...) p(f, ## rest) #rest\nL(a) L(a, b,c)",
    "#define E\n#define F(a, ...) a __VA_OPT__(, x ## a (__VA_ARGS__)) z\nF(1) F(1,E) F(1,2,3)",
    "#define F(a, ...) #__VA_OPT__(a  b) a ## __VA_OPT__(c d) ## e\nF(1) F(1,2)",
    "#define J(a,b,c) a ## b ## c\nJ(,,) J(1,,) J(,2,) J(,,3) J(1,,3) J(<,<,=) J(x y,z w,v)",
    "#define J(a,b) op_ ## a ## b\nJ(and,) J(x,or)",
    STRINGIZE + "X( a  +\n b /**/c \"q\\n\" '\\'' ) S() X(__LINE__ __FILE__)",
    STRINGIZE + "#define E\n#define I(x) x\nX(a E+b) X(a+E b) X(-I( 1)) X(- I(1))",
    "__COUNTER__ __COUNTER__\n#define T(x) x x\nT(__COUNTER__) __COUNTER__",
    '#line 40 "other.cu"\n__LINE__ __FILE__\n__LINE__',
    "#define W(x) __LINE__ x\nW(\n__LINE__\n)",
    "#define F(x) [x]\nF(a\n#ifdef F\nb\n#else\nc\n#endif\n) F\n\n(1) F\n#define Z\n(2)",
    "#define D defined(Q) || defined D\n#if D\nyes\n#endif",
    "#if 0\nit's \"open\n#bogus\n#if 1/0\n#else\nno\n#endif\n#elif 1\nyes\n#elif 1/0\n#else\nno\n#endif",
    "#if 'a' == 97 && '\\377' < 0 && '\\n' == 10 and not 0 && -1 > 0u && 010 == 8\nyes\n#endif",
    '#if defined __has_include && !__has_include(<none/such.h>) && !__has_include("none")\nyes\n#endif',
    '#define A 1\n#pragma push_macro("A")\n#undef A\nA\n#pragma pop_macro("A")\nA',
    "#\n  /* c */ # /* d\n */ define A (x) x\nA",
    "#define größe 3\n#define a$b 4\ngröße a$b",
    "v<::n> a->*b c.*d ... k<<<1,2>>>()",
]


@pytest.mark.parametrize("text", CASES)
def test_known_traps(text):
    expected = theirs(text + "\n")
    assert expected is not None
    assert ours(text + "\n") == expected


def macro_program(rng):
    arities = {name: rng.choice([None, None, 0, 1, 1, 2, "..."]) for name in "ABCDEF"}

    def phrase(parameters, depth):
        return "".join(rng.choice(["", " "]) + item(parameters, depth) for _ in range(rng.randint(0, 3)))

    def item(parameters, depth):
        roll = rng.random()
        if parameters and roll < 0.1:
            return f" #{rng.choice(parameters)} "
        if roll < 0.2 and depth == 2 and parameters:
            return f" {rng.choice([*parameters, 'A', 'x'])} ## {rng.choice([*parameters, 'x', '1'])} "
        if roll < 0.25 and depth == 2 and "__VA_ARGS__" in parameters:
            return f" __VA_OPT__({phrase(parameters, 1)})"
        if roll < 0.65 and depth:
            name = rng.choice(list(arities))
            count = rng.randint(1, 3) if arities[name] == "..." else arities[name] or 0
            return f" {name}({','.join(phrase(parameters, depth - 1) for _ in range(count))})"
        return " " + rng.choice([*parameters, *parameters, *arities, "x", "1", "y", "(z)"])

    lines = []
    for name, arity in arities.items():
        parameters = ["p", "__VA_ARGS__"] if arity == "..." else ["p", "q"][: arity or 0]
        header = "" if arity is None else f"({','.join(parameters).replace('__VA_ARGS__', '...')})"
        lines.append(f"#define {name}{header} {phrase(parameters, 2)}")
    return "\n".join([*lines, *(phrase([], 3) + ";" for _ in range(3)), ""])


def test_generated_macros():
    programs = [macro_program(random.Random(seed)) for seed in range(150)]
    results = [(text, theirs(text)) for text in programs]
    assert sum(expected is not None for _, expected in results) > 75
    for text, expected in results:
        assert ours(text) == expected, text


def condition(rng, depth):
    if not depth:
        return rng.choice(
            ["0", "1", "2", "7", "3u", "63", "0x7fffffffffffffff", "0xffffffffffffffff", "name"]
        )
    a, b, c = (condition(rng, rng.randrange(depth)) for _ in range(3))
    binary = rng.choice("+ - * & | ^ < > <= >= == != && || << >>".split())
    forms = [f"{a} {binary} {b}", f"({a} {binary} {b})", f"{rng.choice('-~!+')} {a}", f"({a} ? {b} : {c})"]
    return rng.choice([*forms, f"({a}) {rng.choice('/%')} (({b}) | 1)"])


def test_generated_conditions():
    rng = random.Random(0)
    text = "".join(f"#if {condition(rng, 5)}\nyes{n}\n#else\nno{n}\n#endif\n" for n in range(1000))
    expected = theirs(text)
    assert len(expected) == 1000
    assert ours(text) == expected
