"""What the passes leave of small functions. A star marks where a statement stops."""

import textwrap

from simtdbg.ir.code import Branch, BranchKind
from simtdbg.ir.printer import format_function
from tests.ir.listings import functions_of, rows_of


def prepared(source):
    return functions_of(source)[0]


def check(source, expected):
    assert rows_of(prepared(source)) == textwrap.dedent(expected).strip().splitlines()


def test_an_assignment_is_one_instruction_and_variables_are_read_anew():
    check(
        "int f(int a, int b) { int x = a + b; int y = 2 * 3; int unused = x; return x + y; }",
        """
        0* add.s32 x, a, b
        1* mov.s32 y, 6
        2* mov.s32 unused, x
        3* add.s32 r0, x, y
        4* return r0
        """,
    )


def test_a_value_read_before_an_assignment_survives_it():
    check(
        "void f(int *p, int i) { p[i++] = 0; }",
        """
        0* mov.s32 r0, i
        1 add.s32 i, i, 1
        2 st.s32 p[r0], 0
        3* return
        """,
    )


def test_address_arithmetic_folds_unless_the_index_may_wrap():
    check(
        "void f(int2 *s, int i, unsigned u) { (s + i + 1)->y = s[i - 1].x + s[u + 1].x; }",
        """
        check.sub.s32 i, 1
        0* ld.s32 r0, [s + i*8 - 8]
        1 add.u32 r1, u, 1
        2 ld.s32 r2, [s + r1*8]
        3 add.s32 r3, r0, r2
        4 st.s32 [s + i*8 + 12], r3
        5* return
        """,
    )


def test_memory_accesses_and_divisions_by_zero_stay():
    check(
        "void f(int *p, int n) { *p = 1; *p = 1; *p + 1; n + 1; 1 / 0; }",
        """
        0* st.s32 [p], 1
        1* st.s32 [p], 1
        2* ld.s32 r0, [p]
        check.add.s32 r0, 1
        3* nop
        check.add.s32 n, 1
        4* div.s32 r1, 1, 0
        5* return
        """,
    )


def test_only_unsigned_division_becomes_a_shift():
    check(
        "void f(unsigned u, int i) { u /= 8; u %= 8; i /= 8; }",
        """
        0* shr_wrap.u32 u, u, 3
        1* and.u32 u, u, 7
        2* div.s32 i, i, 8
        3* return
        """,
    )


def test_members_get_registers_and_a_vector_stays_one_access():
    check(
        "__device__ void f(float2 *p, char c) { float2 v = *p; v.y = 1; *p = v; c++; }",
        """
        0* undefine v.x, v.y
        1 ld.v2.f32 v.x, v.y, [p]
        2* mov.f32 v.y, 1.0
        3* st.v2.f32 [p], v.x, v.y
        4* add.s32 r0, c, 1
        5 to_s8.s32 c, r0
        6* return
        """,
    )


def test_locals_that_need_their_memory_keep_it():
    function = prepared(
        """
        void use(int *);
        void use(int *) {}
        int f(int i) {
            int plain = 0, escapes = 0, indexed[2] = {}, overrun[2] = {}, fixed[2] = {}, punned = 0;
            volatile int shaky = 0;
            use(&escapes);
            return plain + indexed[i] + overrun[2] + fixed[1] + *(char *)&punned + shaky;
        }
        """
    )
    in_memory = [local.name for local in function.locals if local.pieces is None]
    assert in_memory == ["escapes", "indexed", "overrun", "punned"]


def test_a_variable_that_a_jump_skips_starts_undefined():
    assert format_function(prepared("int f() { goto end; int x; end: return x; }")).split("\n")[
        1
    ].split() == [
        "0",
        "undefine",
        "x",
    ]


def test_a_negated_order_of_floats_is_not_its_opposite():
    check(
        "void f(int i, float x) { if (!(i < 1)) i = 0; if (!(x < 1)) i = 1; }",
        """
        0* branch.ge.s32 i, 1, then 1, else 2
        1* mov.s32 i, 0
        2* lt.f32 r0, x, 1.0
        3 branch.eq.u32 r0, 0, then 4, else 5
        4* mov.s32 i, 1
        5* return
        """,
    )


LOOP = "void f(int a, int b) { while (a < 9) { a++; if (a > 1 && b > 2) continue; b++; } }"


def test_device_lanes_meet_before_a_condition_and_before_the_back_edge():
    check(
        "__device__ " + LOOP,
        """
        0* branch.lt.s32 a, 9, then 1, else 10
        1* add.s32 a, a, 1
        2* branch.gt.s32 a, 1, then 3, else 5
        3 gt.s32 r0, b, 2
        4 jump 6
        5 mov.u32 r0, 0
        6 branch.ne.u32 r0, 0, then 7, else 8
        7* jump 9
        8* add.s32 b, b, 1
        9 jump 0
        10* return
        """,
    )


def test_host_jumps_are_threaded():
    check(
        LOOP,
        """
        0* branch.lt.s32 a, 9, then 1, else 8
        1* add.s32 a, a, 1
        2* branch.gt.s32 a, 1, then 3, else 6
        3 branch.gt.s32 b, 2, then 4, else 6
        4* nop
        5* branch.lt.s32 a, 9, then 1, else 8
        6* add.s32 b, b, 1
        7* branch.lt.s32 a, 9, then 1, else 8
        8* return
        """,
    )


def test_library_code_becomes_part_of_its_call_and_a_users_function_stays():
    source = "int own(int a) { return a; }\nint f(int a, int b) {\n  return own(std::max(a, b));\n}"
    function = prepared(source)
    instructions = list(function.instructions())
    assert [each.operands[0].name for each in instructions if type(each).__name__ == "Call"] == ["own"]
    assert [each.kind for each in instructions if isinstance(each, Branch)] == [BranchKind.HIDDEN]
    assert {each.span.line for each in instructions[:-1]} == {3}
    assert [each.statement.line for each in instructions if each.statement] == [3, 4]
    assert [(local.name, len(local.pieces)) for local in function.locals] == [("a", 1), ("b", 1)]
