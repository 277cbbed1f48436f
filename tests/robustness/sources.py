"""Mutants of the project's own programs, and jumbles of directives."""

import functools
import re

from tests.robustness.cases import ROOT, program_case

TOKEN = re.compile(
    r"""\s+|//.*|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|\d[\w.]*|\w+|<<<|>>>|::|->|\+\+|--|[-+*/|&<>=!^]=|.""",
)
TYPES = """void bool char short int long unsigned float double auto size_t half float4 dim3 int*
    int& int&& void* char[] int[0] int() __int128 decltype(0) decltype(auto) decltype(nullptr)
    std::string""".split()
OPERATORS = "+ - * / % << >> < > <= == != & | ^ && || = += <<= , . -> .* ->* :: ? :".split()
NUMBERS = """0 1 -1 31 32 33 64 1025 65536 2147483647 0x80000000 4294967296 0xffffffffffffffff
    (1ll<<40) 1e39f 1e999 0.5 0x1p-1074 08 1u 1e 0b2 1'0 nullptr true 'ab' '' '\\x100' L'a' ""
    u8"a" L"a" "\\u12" {} (void)0""".split()
WORDS = """const volatile static extern inline constexpr typedef using struct union class enum
    namespace template typename operator virtual friend this new delete throw try catch return
    break continue goto case default else do while for switch sizeof alignas alignof decltype
    static_assert noexcept asm ... ~ ! * & && ++ [] () {} <> ; : :: ( ) [ ] { } < > <<< >>> # ##
    \\ " ' /* @ \0 é \udcff __global__ __device__ __host__ __shared__ __constant__ __managed__
    __launch_bounds__ __align__(0) __attribute__ threadIdx main [&]{} [[x]]""".split()
STATEMENTS = ["return;", "return 1;", "break;", "continue;", "goto x;", "x:", "case 1:", "throw 1;", "if (0)"]
STATEMENTS += ["__syncthreads();", "__syncwarp(1);", "for (;;)", "switch (1)", "if (threadIdx.x & 1)", "else"]
GENTLE_CHANGES = [
    (r"(?<![\w.])\d+(?![\w.])", NUMBERS[:14]),
    (r"(?<= )([-+*/%<>]|[<>=!]=|&&|\|\||<<|>>)(?= )", OPERATORS[:17]),
    (r"(?<![\w*] )\b(int|float|double|unsigned)\b(?= \w+ =)", [*TYPES[1:12], r"volatile \1"]),
    (r"\b(threadIdx|blockIdx|blockDim|gridDim)\.x", [r"\1.y", "threadIdx.x", r"(\1.x - 1)", r"\1.x / 2"]),
    (
        r"^ +[\w.]+(\[.*\] .?= |\(|<<<).*;$",
        ["", r"\g<0>\g<0>", r"for (;;) \g<0>", r"if (clock() & 64) \g<0>", r"for (int o : {1, 2}) \g<0>"],
    ),
    (r"__syncthreads\(\);", ["", "__syncwarp();", r"if (threadIdx.x & 1) \g<0>", "return;"]),
]
BRACKETS = {"(": ")", "[": "]", "{": "}"}


@functools.cache
def programs():
    paths = sorted([*ROOT.glob("samples/*.cu"), *ROOT.glob("tests/**/*.cu")])
    return [path.read_text(errors="surrogateescape") for path in paths]


def _group_end(tokens, start):
    """Just past the bracket that closes the one at `start`; past the token itself if it opens nothing."""
    depth = 0
    for at in range(start, len(tokens)):
        depth += (tokens[at] in BRACKETS) - (tokens[at] in BRACKETS.values())
        if depth <= 0:
            return at + 1
    return len(tokens)


def _similar(random, tokens, at):
    """Something that is likely to parse in the token's place, so that later stages are reached."""
    token = tokens[at]
    if token in TYPES:
        return random.choice(TYPES)
    if token in OPERATORS:
        return random.choice(OPERATORS)
    if token[0] in "0123456789\"'" or random.random() < 0.2:
        return random.choice(NUMBERS)
    return random.choice(
        [near for near in tokens[max(at - 150, 0) : at + 30] if near.isidentifier()] or WORDS
    )


def mutate(random, text):
    tokens = TOKEN.findall(text) or [";"]
    places = [at for at, token in enumerate(tokens) if token.strip() and not token.startswith("//")] or [0]
    at, other = random.choice(places), random.choice(places)
    end = _group_end(tokens, at)
    kind = random.randrange(12)
    if kind < 5:
        at = random.choice([at for at in places if tokens[at] not in "()[]{};,"] or places)
        tokens[at] = f" {_similar(random, tokens, at)} "
    elif kind < 7:
        tokens.insert(at, f" {random.choice(WORDS)} ")
    elif kind == 7:
        del tokens[at:end]
    elif kind == 8:
        tokens[at:end] = [" ", *tokens[other : _group_end(tokens, other)], " "]
    else:
        lines = text.split("\n")
        whole = [line for line in random.choice([text, random.choice(programs())]).split("\n") if ";" in line]
        at = random.randrange(len(lines))
        lines[at : at + (kind == 9)] = [random.choice(random.choice([STATEMENTS, whole or STATEMENTS]))]
        return "\n".join(lines)
    return "".join(tokens)


def mutate_gently(random, text):
    """The result is mostly still valid, so it reaches the passes, the engine and the checkers."""
    pattern, replacements = random.choice(GENTLE_CHANGES)
    if not (places := list(re.finditer(pattern, text, re.MULTILINE))):
        return text
    place = random.choice(places)
    return text[: place.start()] + place.expand(random.choice(replacements)) + text[place.end() :]


def source(random):
    text, change = random.choice(programs()), random.choice([mutate, mutate_gently])
    for _ in range(random.randint(1, 2 if change is mutate else 4)):
        text = change(random, text)
    return program_case(random, text)


MACROS = ["A", "B", "F", "G", "V"]
PIECES = """x y # ## , ( ) (x) (x,y) () ... __VA_ARGS__ __VA_OPT__( __VA_OPT__(,) defined
    defined(A) __LINE__ __FILE__ __COUNTER__ _Pragma( _Pragma("once") __has_include(
    __has_include("a.cu") "a.cu" <stdio.h> <> " R"( )" /* */ // \\ %: %:%: <% __CUDA_ARCH__
    push_macro("A") pop_macro("A") pack(1) pack( once""".split()
DEFINES = ["define A", "define B", "define F(x)", "define G(x, y)", "define V(x, ...)", "define V(x...)"]
DIRECTIVES = [*DEFINES, "", *"define undef include include_next line pragma warning 1 elif else".split()]


def directives(random):
    def jumble(*more):
        count = random.choice([0, 1, 1, 2, 3, 5])
        return " ".join(random.choice(random.choice([MACROS, PIECES, *more])) for _ in range(count))

    def condition(depth):
        if depth == 0:
            return random.choice([random.choice(NUMBERS), random.choice(NUMBERS[:13]), jumble()])
        return f"({condition(depth - 1)} {random.choice(OPERATORS[:16])} {condition(depth - 1)})"

    def line():
        return random.choice(
            [
                f"#{random.choice(DIRECTIVES)} {jumble(NUMBERS)}",
                f"#{random.choice(DEFINES)} {jumble(['x', 'x##y', '#x', 'F(x)', 'G(x,A)'])}",
                f"#if {condition(random.randrange(3))}\n{jumble()}\n#endif",
                f"const char *NAME = TEXT({random.choice(MACROS)}({jumble(NUMBERS)}));",
            ]
        )

    start = "#define QUOTE(...) #__VA_ARGS__\n#define TEXT(...) QUOTE(__VA_ARGS__)\n"
    lines = [line().replace("NAME", f"s{number}") for number in range(random.randint(1, 5))]
    return program_case(random, start + "\n".join(lines) + "\nint main() {}\n")
