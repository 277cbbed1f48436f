"""The typed API, used with no command text. Expected values follow from the programs' source."""

from contextlib import closing

import pytest

from simtdbg.base.errors import CompileError, UsageError
from simtdbg.debugger.api import Debugger, StartAt, Step
from simtdbg.debugger.breakpoints.points import CatchEvent
from simtdbg.debugger.control.last_write import WriteKind
from simtdbg.debugger.control.selection import Selection
from simtdbg.debugger.events import StopReason
from simtdbg.debugger.session import Limits
from simtdbg.debugger.values.raw import EvaluationError, OutOfScope
from simtdbg.engine import Event, Settings
from simtdbg.runtime.environment import ProcessEnvironment
from tests.debugger.support import TOUR, compiled


def opened(source=TOUR, limits=None):
    return closing(Debugger(compiled(source, "h100"), Settings(checks=True), ProcessEnvironment(), limits))


@pytest.fixture
def debugger():
    with opened() as debugger:
        yield debugger


def numbers(value):
    return {child.name: child.number for child in value.children()}


def test_a_conditional_breakpoint_stops_its_lane(debugger):
    point = debugger.add_breakpoint("20", condition="tid == 38 && blockIdx.x == 1")
    stop = debugger.start()
    assert (stop.reason, stop.breakpoint, stop.line.number) == (StopReason.BREAKPOINT, point, 20)
    assert (*stop.focus.warp, stop.focus.lane) == (0, 1, 1, 6)
    assert debugger.locals()["v"].number == (64 + 38) ** 2
    assert list(debugger.arguments()) == ["in", "out"]
    debugger.change_breakpoint(point.number, enabled=False)
    assert debugger.resume().reason is StopReason.ENDED
    debugger.change_breakpoint(point.number, enabled=True)
    back = debugger.resume(reverse=True)
    assert (back.time, back.focus, back.reverse) == (stop.time, stop.focus, True)
    debugger.remove_breakpoint(point.number)
    assert debugger.resume(reverse=True).reason is StopReason.NO_HISTORY


def test_steps_go_both_ways_and_through_frames(debugger):
    assert debugger.start(StartAt.KERNEL).reason is StopReason.LAUNCH
    debugger.select_thread(Selection(lane=7))
    assert debugger.step(Step.INTO, count=2).line.number == 12
    assert [(each.function.name, each.line.number) for each in debugger.frames()] == [
        ("square", 12),
        ("sum", 19),
    ]
    assert debugger.locals(debugger.frames()[1])["tid"].number == 7
    assert debugger.select_frame(1).line.number == 19
    debugger.select_frame(0)
    stop = debugger.step(Step.OUT)
    assert (stop.reason, stop.returned.number) == (StopReason.RETURNED, 49)
    assert debugger.advance("21").line.number == 21
    assert debugger.step(reverse=True).line.number == 20


def test_a_catchpoint_stops_before_a_divergent_branch(debugger):
    debugger.add_breakpoint("23", event=CatchEvent.DIVERGENCE, temporary=True)
    stop = debugger.start()
    assert Event.DIVERGENCE in stop.events and not debugger.breakpoints
    assert debugger.evaluate("$taken").number == 0x55555555


def test_a_watchpoint_reports_both_values_and_the_last_write_follows_a_copy(debugger):
    debugger.add_breakpoint("55")
    debugger.start()
    point = debugger.add_watchpoint("d_out[1]")
    (hit,) = debugger.resume().watch_hits
    total = sum(i * i for i in range(64, 128))
    assert (hit.watchpoint, hit.old.unset, hit.new.number, hit.thread.warp.block) == (point, True, total, 1)
    debugger.add_breakpoint("58")
    debugger.resume()
    copy, write = debugger.last_write("sums[1]").writes
    assert (copy.kind, copy.line.number, copy.library_call) == (WriteKind.COPIED, 56, "cudaMemcpy")
    assert (write.kind, write.line.number, write.thread) == (WriteKind.WRITTEN, 28, hit.thread)
    assert debugger.go_to_last_write("sums[1]").time == write.time


def test_structs_arrays_and_pointers_expand_in_every_lane(debugger):
    debugger.add_breakpoint("36", condition="tid == 3")
    debugger.start()
    at, ids, colour, flag = debugger.evaluate("body").children()
    assert (numbers(at), colour.text(), flag.number) == ({"x": 1.5, "y": 0.75}, "GREEN", 5)
    assert (ids.child_count, numbers(ids)) == (3, {"[0]": 3, "[1]": 2, "[2]": 3})
    assert {lane: each.number for lane, each in ids.children()[0].lanes().items()} == {
        n: n for n in range(32)
    }
    (target,) = debugger.arguments()["data"].children()
    assert (target.name, target.initialized, target.number) == ("*data", False, None)
    assert debugger.evaluate("(int *)0").children() == []
    with pytest.raises(EvaluationError):
        debugger.evaluate("data + 1000").children()


def test_a_lane_where_a_name_is_out_of_scope_says_so():
    source = """__global__ void k(int *p) {
      if (threadIdx.x < 2) {
        int inner = 5;
        p[threadIdx.x] = inner;
      }
      p[threadIdx.x] = 1;
    }
    int main() { int *p; cudaMalloc(&p, 16); k<<<1, 4>>>(p); }"""
    with opened(source) as debugger:
        debugger.add_breakpoint("4")
        debugger.start()
        lanes = debugger.evaluate("inner").lanes()
        assert (lanes[1].number, type(lanes[2])) == (5, OutOfScope)


CONTAINERS = """#include <map>
#include <optional>
#include <vector>
namespace std { struct impostor { int c; }; }
int main() {
  std::vector<int> squares;
  for (int i = 0; i < 300; i++) squares.push_back(i * i);
  std::map<int, std::vector<int>> rows = {{7, {1, 2}}, {3, {}}};
  std::optional<int> some = 4, none;
  std::impostor plain = {9};
  return plain.c;
}"""


def test_containers_expand_by_pages_and_are_known_by_their_type():
    with opened(CONTAINERS) as debugger:
        debugger.add_breakpoint("11")
        debugger.start()
        values = debugger.locals()
        assert values["squares"].child_count == 300
        assert [each.number for each in values["squares"].children(298, 10)] == [298**2, 299**2]
        rows = [(each.name, numbers(each)) for each in values["rows"].children()]
        assert rows == [("[3]", {}), ("[7]", {"[0]": 1, "[1]": 2})]
        assert (numbers(values["some"]), numbers(values["none"])) == ({"value": 4}, {})
        assert values["plain"].text() == "{c = 9}"


@pytest.mark.parametrize("move", [Debugger.step, Debugger.start])
def test_a_value_keeps_its_number_but_reads_no_memory_after_a_move(debugger, move):
    debugger.add_breakpoint("20", condition="tid == 3")
    debugger.start()
    number, pointer = debugger.evaluate("v"), debugger.evaluate("in")
    move(debugger)
    assert number.number == 9
    with pytest.raises(UsageError, match="moved on"):
        pointer.children()


def test_an_assignment_must_be_allowed_and_a_bookmark_undoes_it(debugger):
    debugger.add_breakpoint("20", condition="tid == 3")
    debugger.start()
    debugger.add_bookmark("before")
    debugger.step()
    with pytest.raises(EvaluationError):
        debugger.evaluate("v = 1")
    debugger.evaluate("v = 1", may_assign=True)
    assert debugger.last_write("v").set_by_user
    debugger.go_to_bookmark("before")
    assert debugger.evaluate("v").number == 9


def test_going_to_a_finding_starts_the_program():
    source = "__global__ void k(int *p) { p[threadIdx.x] = 1; }\n"
    with opened(
        source + "int main() { int *p; cudaMalloc(&p, 12); k<<<1, 4>>>(p); cudaFree(p); }"
    ) as debugger:
        stop = debugger.go_to_finding(1)
        assert (stop.reason, stop.finding, stop.focus.lane) == (StopReason.FINDING, 1, 3)
        assert debugger.finding(1).kind == "out-of-bounds"


def test_a_limit_is_a_stop_and_a_new_run_closes_the_old_one():
    with opened("int main() { for (volatile int i = 0;; i++) {} }", Limits(max_steps=1000)) as debugger:
        assert debugger.start().reason is StopReason.INTERRUPTED
        first = debugger.run
        debugger.start(StartAt.MAIN)
        assert (first.closed, debugger.run.closed) == (True, False)


@pytest.mark.parametrize(
    "wrong",
    [
        lambda debugger: debugger.add_breakpoint("9999"),
        lambda debugger: debugger.add_breakpoint("20", condition="nothing"),
        lambda debugger: debugger.remove_breakpoint(1),
        lambda debugger: debugger.step(count=0),
        lambda debugger: debugger.step(Step.RECONVERGE, reverse=True),
        lambda debugger: debugger.select_thread(Selection(lane=-1)),
        lambda debugger: debugger.select_frame(-1),
        lambda debugger: debugger.go_to_finding(0),
        lambda debugger: debugger.go_to_step(-1),
        lambda debugger: debugger.go_to_bookmark("nowhere"),
    ],
)
def test_a_wrong_request_raises_and_changes_nothing(debugger, wrong):
    debugger.start(StartAt.KERNEL)
    before = debugger.inspector.snapshot()
    with pytest.raises((UsageError, CompileError)):
        wrong(debugger)
    assert debugger.inspector.snapshot() == before
