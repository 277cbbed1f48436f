"""Small programs that nest one pattern deeply, or build on it line by line. Naive work on them doubles."""

import re

from tests.robustness.cases import program_case

PRELUDE = """\
template <class T> struct Box { using type = T; static const int size = 1; Box() {} Box(int) {} };
template <int n> struct Count { using type = int; static const int value = 1; };
template <class T> constexpr int of() { return 1; }
template <int n> constexpr int at() { return 1; }
template <class T> constexpr int same(T) { return 1; }
constexpr int one(int = 1) { return 1; }
constexpr int one(double) { return 1; }
struct Wrap { int v; constexpr Wrap(int v = 1) : v(v) {} constexpr operator int() const { return 1; } };
struct Plain { int v; };
int table[2];
"""
# For an Expression, a Type and a Statement, ways to hold one more.
FORMS = {
    "E": """(@E)|-@E|one(@E)|same(@E)|at<(@E)>()|of<@T>()|int(@E)|int{@E}|(int)@E|(int)(@E)|(@T *)0 == 0
        |sizeof(@T)|sizeof(@E)|alignof(@T)|noexcept(@E)|static_cast<int>(@E)|Wrap(@E)|Wrap{@E}.v|(Wrap(@E))
        |Plain{@E}.v|(Plain){@E}.v|Count<(@E)>::value|Box<@T>::size|(Box<@T>::size)|table[@E]|1 < (@E)
        |(@E ? 1 : 2)|(1 ? @E : 2)|(@E ?: 2)|(1, @E)|(1 && @E)|[&] { return @E; }()|max(1, @E)
        |[&] { @S return 1; }()|[v = @E] { return v; }()|({ @S 1; })|*new int(@E)|!new @T|(table[0] += @E)
        |[=](auto) { return @E; }(1)|__is_same(@T, int)|decltype(@E)()|(decltype(@E))1""",
    "T": """Box<@T>|Box<@T>::type|typename Box<@T>::type|Count<(@E)>::type|decltype(@E)|__typeof__(@T)
        |__typeof__(@E)|Box<@T *>|Box<@T (*)()>|Box<void(@T)>|Box<int[@E]>|Box<auto() -> @T>|const Box<@T>""",
    "S": """{ @S }|if (1) { @S }|if (0); else { @S }|for (int i = 0; i < 1; i++) { @S }|do { @S } while (0);
        |switch (1) { default: @S }|try { @S } catch (...) {}|for (int i : {1}) { @S }|@E;|int v = @E;
        |int v(@E);|Wrap v(int(@E));|Wrap(@E);|@T v{};|Box<int> v((@E));|if (int v = @E);|int v[@E];
        |struct Local { static void f() { @S } }; Local::f();|{ Wrap w; @S }|auto [v] = Plain{@E};""",
}
ENDS = {
    "E": ["1", "1", "1", "table[0]", "missing", "1 +"],
    "T": ["int", "int", "missing"],
    "S": [";", "1 +;"],
}
# The first declaration, the one that builds on the one before, and a use of the last.
CHAINS = [
    ("typedef int N0;", "typedef void (*N$)(N@, N@);", "N@ v = 0;"),
    ("typedef int N0;", "typedef N@ (*N$)(N@);", "N@ v = 0;"),
    ("typedef char N0;", "typedef N@ N$[2];", "static N@ v;"),
    ("struct N0 {};", "struct N$ : N@ { N@ m; };", "N@ *v = 0; return !sizeof *v;"),
    ("struct N0 { char c; };", "struct N$ { N@ a, b; };", "static N@ v, w; v = w;"),
    ("struct N0 { char c = 1; };", "struct N$ { N@ a, b; };", "static N@ v;"),
    ("struct N0 { char c; };", "union N$ { N@ a, b; };", "N@ v = {}, w = v;"),
    ("struct N0 { char c; };", "struct N$ { N@ *a, *b; };", "N@ v = {};"),
    ("struct N0 { char c; };", "struct A@ : N@ {}; struct B@ : N@ {}; struct N$ : A@, B@ {};", "N@ v; v.d;"),
    ("struct N0 { virtual ~N0() {} };", "struct N$ : N@ { int m$ = 1; };", "N@ v, w = v; N0 &first = w;"),
    ("void N0(int) {}", "inline void N$(int n) { if (n) N@(n), N@(n); }", "N@(0);"),
    ("auto N0() { return 1; }", "auto N$() { return 0 ? N@() + N@() : 1; }", "N@();"),
    ("constexpr int N0() { return 0; }", "constexpr int N$() { return N@() + N@(); }", "int v[N@() + 1];"),
    ("const int N0 = 0;", "const int N$ = N@ + N@;", "return N@;"),
    ("int N0(int = 0) { return 0; }", "int N$(int = N@() + N@()) { return 0; }", "if (table[0]) N@();"),
    ("struct N0 { int v = 0; };", "struct N$ { int v = N@{}.v + N@{}.v; };", "if (table[0]) N@{};"),
    ("namespace N0 { int v; }", "namespace N$ { using namespace N@; using namespace N@; }", "N@::v;"),
    ("template <class T> using N0 = T;", "template <class T> using N$ = N@<N@<T>>;", "N@<int> v;"),
    ("#define N0 1", "#define N$ (N@ + N@)", "return N@;"),
]


def _nested(random, depth):
    """One cycle of forms, which ends in the kind that it starts with, over and over."""
    cycle, kind = [], (first := random.choice("EETS"))
    while not cycle or kind != first:
        cycle.append(random.choice(FORMS[kind].split("|")).strip())
        kind = re.search("@(.)", cycle[-1])[1]
    text = {"E": "return @E;", "T": "@T v{};", "S": "@S"}[first]
    for form in cycle * max(depth // len(cycle), 1):
        text = re.sub("@.", form, text)
    return f"int main() {{ {re.sub('@.', random.choice(ENDS[first]), text)} }}"


def links(link, count):
    return [link.replace("@", str(n)).replace("$", str(n + 1)) for n in range(count)]


def _chained(random, depth):
    first, link, use = random.choice(CHAINS)
    return "\n".join([first, *links(link, depth), f"int main() {{ {use.replace('@', str(depth))} }}"])


def nesting(random):
    make = _nested if random.random() < 0.9 else _chained
    return program_case(random, PRELUDE + make(random, random.choice([8, 30, 60])) + "\n")
