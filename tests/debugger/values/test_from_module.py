"""`print` in a program that was saved and loaded, and when it must go back to the sources."""

import pytest

from simtdbg.base.source import SourceFile
from simtdbg.devices.catalog import load_device
from simtdbg.ir.module_file import read_module, write_module
from simtdbg.program import Build, LoadedProgram, Program
from tests.debugger.support import Driver
from tests.support import compile_source

SOURCE = """\
#include <vector>
#define TWICE(x) (2 * (x))
#define SIZE 4
namespace geo {
enum class Axis { X = 3, Y };
struct Point { int x, y : 5; union { short tag; char letter; }; int sum() const { return x + y; } };
Point operator+(Point a, Point b) { return {a.x + b.x, a.y + b.y}; }
}
using geo::Point;
struct Shape { virtual int sides() const = 0; virtual ~Shape() {} };
struct Square : Shape { int sides() const override { return 4; } };
struct Meter { float length; Meter(float feet) : length(feet / 4) {} };
template <class T> struct Box { T held; T get() const { return held; } };
enum { LOW, HIGH = 7 };
constexpr int TILE = 16;
int calls;
int pick(int) { return 1; }
int pick(double) { return 2; }
float half_of(Meter m) { return m.length / 2; }
int labs(int) { return 99; }
template <class T> T doubled(T x) { return x + x + calls; }
template <class T> T offset(T x) { return x + calls; }
__device__ int table[SIZE] = {1, 2, 3, 4};
template <int N> __global__ void k(Point *points) {
  __shared__ float tile[N][2];
  typedef unsigned char Byte;
  tile[threadIdx.x][1] = table[threadIdx.x] + 0.5f;
  __syncthreads();
  points[threadIdx.x].x = Byte(N);
}
int main() {
  Point p = {1, 2, {9}}, *points;
  Square square; Shape &shape = square; Box<long> box{8}; Meter meter(8);
  std::vector<Point> row(3, p + p);
  calls = 100;
  int total = p.sum() + shape.sides() + box.get() + pick(1) + doubled(1) + half_of(meter);
  cudaMalloc(&points, 4 * sizeof p);
  k<SIZE><<<1, 4>>>(points);
  cudaFree(points);
}
#undef SIZE
"""


def loaded(program, has_sources):
    return LoadedProgram(
        read_module(write_module(program.module), "saved"), program.build, has_sources=has_sources
    )


@pytest.fixture(scope="module")
def program():
    return compile_source(SOURCE)


def stopped(program, line):
    debugger = Driver(program=program)
    debugger(f"break {line}", "run")
    return debugger


ON_HOST = {
    "p.x + p.y + p.tag + total": "131",
    "(&p)->sum()": "3",
    "(p + p).y": "4",
    "((geo::Point *)&p)->letter == 9": "true",
    "row[1].y + row.size()": "7",
    "shape.sides()": "4",
    "box.get() + sizeof(Box<long>)": "16",
    "half_of(meter)": "1",
    "(int)geo::Axis::Y + HIGH + TILE": "27",
    "(geo::Axis)3": "X",
    "TWICE(SIZE)": "8",
    "pick(3) + doubled(2) + doubled<int>(0)": "205",
    "Point{4, 5}.sum()": "9",
    "sizeof __func__": "5",
    "fmax(calls, 2.5)": "100",
}
# From the module alone, a careless answer to each would be another one.
NEEDING_SOURCES = {
    "pick(1.5)": "2",
    "doubled(0.25)": "100.5",
    "offset(p.x)": "101",
    "typeid(shape) == typeid(Square)": "true",
    "std::is_polymorphic<Shape>::value": "true",
    "labs(-3)": "99",
    "Meter{8}.length": "2",
    "Box<Point>{p}.get().y": "2",
}


def test_on_the_host_without_sources(program):
    debugger = stopped(loaded(program, has_sources=False), 37)
    assert {text: debugger.value(text).removeprefix("geo::Axis::") for text in ON_HOST} == ON_HOST
    assert [text for text in NEEDING_SOURCES if not debugger.console.execute(f"print {text}").failed] == []


def test_in_a_kernel_without_sources(program):
    stopped(loaded(program, has_sources=False), 29).play("""
        > print tile[threadIdx.x + 1][1] * table[N - 1] + blockDim.x + warpSize
        = 46
        > print (Byte)(257 + $laneid) + 0
        = 1
        > set var points[1].y = 3
        > print points[1].y
        = 3
    """)


@pytest.mark.parametrize("saved", [False, True])
def test_the_sources_answer_the_rest(program, saved):
    debugger = stopped(loaded(program, has_sources=True) if saved else program, 37)
    assert {text: debugger.value(text) for text in NEEDING_SOURCES} == NEEDING_SOURCES
    debugger.play("""
        > print p
        > print offset($.y)
        = 102
        ! print totl
        did you mean 'total'
    """)


def test_a_changed_header_is_noticed(tmp_path):
    header = tmp_path / "more.h"
    header.write_text("template <class T> T more(T x) { return x + 1; }")
    source = SourceFile(str(tmp_path / "test.cu"), '#include "more.h"\nint main() {\n return 0; }')
    program = loaded(Program([source], Build(load_device("h100"))), has_sources=True)
    header.write_text("template <class T> T more(T x) { return x + 2; }")
    stopped(program, 3).play("! print more(1) \n more.h has changed")


def test_an_earlier_value_keeps_a_type_that_has_no_name():
    source = "int main() {\n struct { int a, b; } pair = {1, 2}; "
    source += "enum { ONE = 1 } one = ONE;\n return pair.a + one; }"
    stopped(compile_source(source), 3).play("""
        > print pair
        > print one
        > print $1.b + $2
        = 3
    """)
