"""Random C++ without undefined behaviour, given that signed integers wrap."""

from typing import NamedTuple

INTEGER_TYPES = [
    "int",
    "unsigned",
    "long",
    "unsigned long",
    "char",
    "unsigned char",
    "short",
    "bool",
    "word",
    "size_t",
]
INTEGER_NAMES = [
    "a",
    "b",
    "u",
    "l",
    "c",
    "h",
    "flag",
    "s.x",
    "s.y",
    "s.z",
    "fixed[1]",
    "fixed[0]",
    "(*p)",
    "bits.low",
]
INTEGER_LITERALS = "0 1 2 3 7 8 16 255 1u 32u 0x80000000 2147483647 4294967296 5L 3ul 'a' true LIMIT".split()
REAL_NAMES = ["x", "y", "d"]
REAL_LITERALS = "0.0f 1.f .5 2.0 3.25f 1e-3 1e10f 0.1f 0x1p-3".split()

PRELUDE = """
typedef unsigned short word;
enum { LIMIT = 12 };
struct Mixed { int x; signed char y; long z; };
struct Bits { int low : 5; unsigned high : 9; };
__host__ __device__ int pick(int first, long second) { return first * 3 - (int)second; }
__host__ __device__ Mixed bumped(Mixed copy, int &counter) { copy.y += ++counter; return copy; }
__host__ __device__ double bounded(double v) { return v > -100 && v < 100 ? v : 1; }
__host__ __device__ unsigned long bits_of(double v) {
    union { double real; unsigned long whole; } both = {v};
    return v != v ? 1 : both.whole;
}
"""
VARIABLES = """
    int a = lane * 7 - 40, b = lane % 5 - 2, table[4] = {lane, -1, 300, a}, fixed[2] = {5, -lane};
    unsigned u = lane * 2654435761u;
    long l = (long)a * 100000007;
    signed char c = lane * 23;
    word h = lane * 4099;
    bool flag = lane & 1;
    float x = a / 8.0f, y = b;
    double d = lane * 0.3 - 2;
    Mixed s = {b, 9, -l};
    Bits bits = {b, 77};
    short grid[3][2] = {{1, 2}, {3}, {(short)lane, 6}};
    int target = 4, *p = flag ? &target : table + 2;
"""
DIGEST = (
    "(((((a * 31L + b) * 31 + u) * 31 + l) * 31 + c) * 31 + h) * 31 + flag + s.x * 3L + s.y * 5 + s.z * 7"
    " + fixed[0] * 11L + fixed[1] * 13L + table[0] + table[1] * 17L + table[2] * 19L + table[3] * 23L"
    " + grid[0][1] + grid[1][0] * 3 + grid[1][1] * 5 + grid[2][0] * 7"
    " + target + bits.low * 29 + bits.high + bits_of(x) + 3 * bits_of(y) + 5 * bits_of(d)"
)

_LEVELS = ["?", "||", "&&", "|", "^", "&", "== !=", "< > <= >=", "<< >>", "+ -", "* / %"]
_PRECEDENCE = {operator: level for level, operators in enumerate(_LEVELS) for operator in operators.split()}
_UNARY, _PRIMARY = len(_LEVELS), len(_LEVELS) + 1


class Term(NamedTuple):
    text: str
    precedence: int = _PRIMARY

    def within(self, precedence):
        return self.text if self.precedence >= precedence else f"({self.text})"


def _binary(left, operator, right):
    level = _PRECEDENCE[operator]
    return Term(f"{left.within(level)} {operator} {right.within(level + 1)}", level)


class Expressions:
    """Parentheses are left out where precedence allows, and put around names, to tempt a parser."""

    def __init__(self, rng):
        self.rng = rng

    def integer(self, depth):
        rng = self.rng
        if depth <= 0:
            return self._leaf(INTEGER_NAMES, INTEGER_LITERALS)

        def part():
            return self.integer(depth - rng.randint(1, 2))

        match rng.randrange(16):
            case 0:
                return Term(f"{rng.choice('-~!+')} {part().within(_UNARY)}", _UNARY)
            case 1:
                return self._cast(rng.choice(INTEGER_TYPES), part())
            case 2:
                divisor = _binary(_binary(part(), "&", Term("15")), "+", Term("1"))
                return _binary(
                    part(), rng.choice("/%"), rng.choice([divisor, Term("8"), Term("4u"), Term("(-3)")])
                )
            case 3:
                return _binary(
                    part(),
                    rng.choice(["<<", ">>"]),
                    rng.choice([Term("1"), _binary(part(), "&", Term("31"))]),
                )
            case 4:
                return self._choice(part(), part(), part())
            case 5:
                comparison = _binary(
                    self.real(depth - 1), rng.choice("< > <= >= == !=".split()), self.real(depth - 2)
                )
                return rng.choice([comparison, Term(f"!({comparison.text})", _UNARY)])
            case 6:
                return self._cast(
                    rng.choice(["int", "long", "short", "bool"]),
                    Term(f"bounded({self.real(depth - 1).text})"),
                )
            case 7:
                return Term(f"pick({part().text}, {part().text})")
            case 8:
                return Term(f"table[{_binary(part(), '&', Term('3')).text}]")
            case 10:
                return Term(f"std::{rng.choice(['min', 'max'])}<int>({part().text}, {part().text})")
            case 9:
                return Term(f"sizeof({part().text.replace('bits.low', 'c')})")
        return _binary(part(), rng.choice("+ - * + - * & | ^ < > < > <= >= == != && ||".split()), part())

    def real(self, depth):
        rng = self.rng
        if depth <= 0:
            return self._leaf(REAL_NAMES, REAL_LITERALS)
        part = self.real(depth - 1)
        match rng.randrange(8):
            case 0:
                return Term(f"- {part.within(_UNARY)}", _UNARY)
            case 1:
                return self._cast(
                    rng.choice(["float", "double"]), rng.choice([part, self.integer(depth - 1)])
                )
            case 2:
                return self._choice(self.any(depth - 1), part, self.any(depth - 1))
            case 3:
                return Term(f"{rng.choice(['sqrtf', 'sqrt', 'fabs', 'floorf', 'ceil'])}({part.text})")
        operands = [part, self.any(depth - 1)]
        rng.shuffle(operands)
        return _binary(operands[0], rng.choice("+-*/"), operands[1])

    def any(self, depth):
        return self.rng.choice([self.integer, self.real])(depth)

    def _leaf(self, names, literals):
        text = self.rng.choice(names if self.rng.random() < 0.7 else literals)
        return Term(f"({text})" if self.rng.random() < 0.3 else text)

    def _cast(self, name, operand):
        forms = [
            Term(f"({name}){operand.within(_UNARY)}", _UNARY),
            Term(f"static_cast<{name}>({operand.text})"),
        ]
        return self.rng.choice(forms if " " in name else [*forms, Term(f"{name}(+({operand.text}))")])

    def _choice(self, condition, yes, no):
        return Term(f"{condition.within(1)} ? {yes.text} : {no.text}", 0)


class Statements:
    def __init__(self, rng, may_return):
        self.rng = rng
        self.expressions = Expressions(rng)
        self.may_return = may_return
        self.names = 0

    def block(self, depth, exits=()):
        """`exits` are the jumps that may stand here."""
        return "{ " + " ".join(self._statement(depth, exits) for _ in range(self.rng.randint(1, 3))) + " }"

    def _fresh(self, stem):
        self.names += 1
        return f"{stem}{self.names}"

    def _condition(self):
        rng, value = self.rng, self.expressions.integer
        first, second, third = (
            f"{value(1).within(_UNARY)} {rng.choice(['& 1', '< b', '> 3'])}" for _ in range(3)
        )
        forms = [
            first,
            f"{first} && {second}",
            f"!({first} || {second}) && {third}",
            f"{first} || (u++, {second})",
        ]
        return rng.choice([*forms, f"{first} && ++h & 2", self.expressions.any(2).text])

    def _assignment(self):
        rng, value = self.rng, self.expressions.integer
        name, other = rng.sample(
            ["a", "b", "u", "l", "c", "h", "s.x", "s.y", "s.z", "fixed[1]", "bits.low"], 2
        )
        return rng.choice(
            [
                f"{name} {rng.choice('= = += -= *= ^= |= &='.split())} {value(2).text};",
                f"{rng.choice(['flag', '*p', 'table[u & 3]', 'bits.high'])} = {value(2).text};",
                f"{rng.choice(REAL_NAMES)} {rng.choice('= += *='.split())} {self.expressions.any(2).text};",
                rng.choice(
                    [f"{name}++;", f"--{name};", f"{name} = {other}--;", f"{name} >>= 1;", f"{name} /= 3;"]
                ),
                f"{name} = {other} = {value(1).text};",
                f"{{ long old = {name}; {name} = {other}; {other} = old; }}",
                "s = bumped(s, b);",
                "std::swap(a, fixed[1]);",
                f"({value(1).within(1)} ? a : fixed[0]) += 2;",
                f"{{ auto &same = {rng.choice(['a', 'c', 's.y', 'x'])}; same++; l += same > 2; }}",
                "{ int i = u & 1; grid[i + 1][flag] += *(*(grid + i) + 1); table[i++] = 3; table[i + 1]--; }",
                "{ Mixed part, copy; part.x = a; copy = part; std::swap(part, copy); b = copy.x / 3; }",
                "{ Mixed part; part.z = a; l += std::make_pair(part, flag).first.z; }",
                "{ Mixed old = s; s.x = old.y; old.z += s.x; if (flag) s = old; }",
            ]
        )

    def _statement(self, depth, exits):
        rng = self.rng
        if depth <= 0 or rng.random() < 0.25:
            jumps = [*exits, *["return a + u;"] * self.may_return]
            return (
                f"if ({self._condition()}) {rng.choice(jumps)}"
                if jumps and rng.random() < 0.3
                else self._assignment()
            )
        count, label = self._fresh("i"), self._fresh("label")
        limit = f"({self.expressions.integer(0).text} & 3)"

        def body(*more):
            return self.block(depth - 1, [*exits, *more])

        loop = ("break;", "continue;")
        match rng.randrange(8):
            case 0:
                return (
                    f"for (int {count} = 0; {count} < {limit}; {count}++) {{ a += {count}; {body(*loop)} }}"
                )
            case 1:
                return f"{{ int {count} = 3; while ({count}-- && ({self._condition()})) {body(*loop)} }}"
            case 2:
                return f"{{ int {count} = 0; do {body(*loop)} while (++{count} < {limit}); }}"
            case 3:
                labels = rng.sample(["case 0:", "case 1:", "case -2: case 2:", "case -1:", "default:"], 3)
                arms = " ".join(f"{each} {body('break;')} {rng.choice(['break;', ''])}" for each in labels)
                return f"switch ({self.expressions.integer(1).within(_UNARY)} * 1 ? a % 3 : b) {{ {arms} }}"
            case 4:
                return f"{{ {body(f'goto {label};')} {label}:; }}"
            case 5:
                return f"{{ int {count} = 0; {label}: {body()} if (++{count} < {limit}) goto {label}; }}"
            case 6:
                return f"if ({self._condition()}) {body()} else {body()}"
        return f"if ({self._condition()}) {body()}"
