"""What reaches outside one run: files, input, reloading, interrupts, faults and findings."""

import threading
from pathlib import Path

import pytest

from simtdbg.debugger.commands import COMMANDS
from simtdbg.debugger.commands.manual import reference
from simtdbg.debugger.session import Limits
from simtdbg.devices.catalog import load_device
from simtdbg.engine.checkpoints.digests import digests
from simtdbg.program import Build, Program
from tests.debugger.support import TOUR, Driver


def from_file(path, text, **build):
    path.write_text(text)
    return Driver(program=Program.from_paths([path], Build(load_device("h100"), **build)))


def test_output_and_files_happen_once_and_input_replays(tmp_path):
    log = tmp_path / "log"
    source = f"""#include <cstdio>
        #include <ctime>
        __global__ void k(int n) {{
          int t = threadIdx.x;
          if (t == 40) printf("device %d\\n", n);
        }}
        int main() {{
          int n; scanf("%d", &n);
          long began = clock();
          k<<<1, 64>>>(n);
          cudaDeviceSynchronize();
          FILE *f = fopen("{log}", "a"); fprintf(f, "%d\\n", n); fclose(f);
          printf("host\\n");
        }}"""
    debugger = Driver(source, stdin=b"7\n8\n")
    debugger("break 13", "run")
    began = debugger.value("began")
    debugger("continue", "goto start", "continue", "cuda warp 1", "next", "continue")
    assert (debugger.value("n"), debugger.value("began")) == ("7", began)
    debugger("continue")
    assert (debugger.output.getvalue(), log.read_text()) == (b"device 7\nhost\n", "7\n")
    debugger("reverse-continue")
    assert debugger.inspector.snapshot().output == b"device 7\n"


def test_run_takes_arguments_and_input(tmp_path):
    (tmp_path / "in").write_text("12")
    debugger = Driver(
        'int main(int c, char **v) { int n; scanf("%d", &n); printf("%d %s %d\\n", c, v[1], n); }'
    )
    debugger(f"run 'a b' c < {tmp_path / 'in'}", "run")
    assert debugger.output.getvalue() == b"3 a b 12\n" * 2
    debugger("set args ./data", "run")
    assert debugger.output.getvalue().endswith(b"2 ./data 12\n")


def test_reload_keeps_breakpoints_watchpoints_and_displays(tmp_path):
    path = tmp_path / "tour.cu"
    debugger = from_file(path, TOUR)
    debugger("break 20 if tid == 3", "run", "display v", "watch part[3]")
    path.write_text(TOUR + "nonsense")
    debugger.play("! reload \n error \n > print v \n = 9")
    path.write_text("\n\n" + TOUR.replace("x * x", "x * x * x"))
    debugger.play("""
        > reload
        > run
        Breakpoint 1
        22 part[tid] = v;
        1: v = 27
        > continue
        New value = 27
        > device mi250x
        > run
        > print/x $mask
        = 0xffffffffffffffff
    """)


def test_source_runs_a_script(tmp_path):
    (tmp_path / "script").write_bytes(
        b"# comment\r\nbreak square\r\n\r\nrun\r\nprint x + 5\r\nwrong\r\nprint 2\r\n"
    )
    Driver().play(f"! source {tmp_path / 'script'} \n $1 = 5 \n Undefined command \n ~ $2")


def test_a_launch_without_a_host(tmp_path):
    debugger = from_file(tmp_path / "k.cu", TOUR, launch="sum<<<2, 64>>>(arange(128), zeros(2))")
    debugger.play("""
        > break 28 if blockIdx.x == 1
        > run
        > print part[0]
        = 605536
        > who out[0]
        thread 0 of block 0
        ! host
        > cuda block 0 thread 33
        > reverse-next
        No more reverse-execution history
        > next 2
        > print v
        = 1089
        > delete
        > continue
        exited
        > reverse-step
        29 }
    """)


ENDLESS = """
__global__ void spin(int *count) {
  for (int i = 0; ; i++)
    *count = i;
}
int main() { int *count; cudaMalloc(&count, 4); spin<<<1, 1>>>(count); cudaDeviceSynchronize(); }
"""


@pytest.mark.parametrize("command", ["continue", "reverse-continue", "who count"])
def test_an_interrupt_leaves_a_state_to_inspect(command, monkeypatch):
    monkeypatch.setattr("simtdbg.debugger.session.PROGRESS_INTERVAL", 0)
    debugger = Driver(ENDLESS)
    debugger("start kernel", "goto step 3000000", "break 4 if i < 0")
    before = debugger.api.run.timeline.time

    def interrupt_from_afar(time):
        if time < 1000:  # a replay may start before the loop does
            return
        thread = threading.Thread(target=debugger.api.session.interrupt)
        thread.start()
        thread.join()

    debugger.api.session.on_progress = interrupt_from_afar
    reply = debugger.console.execute(command)
    debugger.api.session.on_progress = None
    assert "Interrupted" in reply.text + reply.explanation
    assert int(debugger.value("i")) - int(debugger.value("*count")) in (0, 1)
    assert command != "who count" or debugger.api.run.timeline.time == before


def test_max_steps_stops_a_run():
    reply = Driver(ENDLESS, limits=Limits(max_steps=50_000)).console.execute("run")
    assert (reply.failed, reply.status) == (True, 124)
    assert "step" in reply.explanation and "line" in reply.explanation


WRONG = """nonsense | re | info | info cuda | info cuda x | next 0 | next x | finish now | up 2 | frame 9
    | break 999 | break 5000000000000 | break nowhere | break other.cu:3 | break 20 if | break 20 if +
    | print | print ( | print/q 1 | print 1@2 | print in[0]@0 | print in[1 << 30] | print $9 | print $x
    | x | x/0 in | x 0 | x 1.5 | lanes | lanes nothing | watch | watch 3 | who | who 3 | ptype
    | set var | set var in[-1] = 1 | set var tid | set var part[0] = 1, in[999] = 2 | set $mask = 1
    | cuda block (1,2,3,4) | cuda block (9,9) | cuda ? | cuda sm 500 | cuda sm 100 | cuda device 1
    | goto | goto step | goto finding 0 | bookmark two words | delete 4 | ignore | condition | list 900
    | run 'open | run > out | run < /nowhere | source /nowhere | device nothing | help nothing | printf "%d"
    | print \x00\x1b[2J | set breakpoints x | undisplay 1 | until 1000 | break ² | list 1,² | echo \\x
    | set print elements x | info cuda blocks lane 1 | info cuda threads thread 64 | print/i 1"""


@pytest.mark.parametrize(
    "line", [*map(str.strip, WRONG.split("|")), pytest.param("print " + "(" * 5000, id="deep")]
)
def test_a_wrong_command_says_so_and_changes_nothing(line, stopped):
    before = digests(stopped.api.run.machine), stopped.inspector.snapshot()
    reply = stopped.console.execute(line)
    assert reply.failed and reply.status == 2 and reply.text and "\x1b" not in reply.text
    assert (digests(stopped.api.run.machine), stopped.inspector.snapshot()) == before


@pytest.fixture(scope="module")
def stopped():
    debugger = Driver()
    debugger("tbreak 21", "run")
    return debugger


def test_completion(stopped):
    complete = stopped.console.complete
    assert complete("reverse-s") == ["reverse-split", "reverse-step", "reverse-stepi"]
    assert complete("info cuda b") == ["info cuda barriers", "info cuda blocks"]
    assert complete("b s") == ["b sides", "b square", "b sum"]
    assert complete("print 1 + pa") == ["print 1 + part"]
    assert complete("break 20 if cou") == ["break 20 if counter"]
    assert complete("set breakpoints all") == ["set breakpoints all-warps"]
    assert complete("help reverse-f") == ["help reverse-finish"]


FAULTY = """\
#include <cassert>
__global__ void shift(int *a) {
  int t = blockIdx.x * 32 + threadIdx.x;
  int next = a[t + 1];
  a[t] = next + 1;
}
__global__ void insist(int *a) {
  assert(threadIdx.x != 5);
}
int main() {
  int *a;
  cudaMalloc(&a, 64 * sizeof(int));
  cudaMemset(a, 0, 64 * sizeof(int));
  shift<<<2, 32>>>(a);
  cudaDeviceSynchronize();
  insist<<<1, 32>>>(a);
  cudaDeviceSynchronize();
}
"""


def test_findings_are_places_to_go():
    Driver(FAULTY, "gm204").play("""
        > goto finding 2
        block (1,0,0), thread (0,0,0)
        race on a[32]
        5 a[t] = next + 1;
        > goto finding 2 other
        block (0,0,0), thread (31,0,0)
        4 int next
        > info findings
        1 out-of-bounds test.cu:4
        2 race test.cu:5
        ! goto finding 1 other
        > break finding
        > continue
        block (1,0,0), thread (31,0,0)
        > print t + 1
        = 64
        > continue
        Finding 2
        > reverse-continue
        Finding 1
        > delete
        > continue
        thread (5,0,0)
        cannot go on
        8 assert
        > continue
        The program has ended
        ! next
        > reverse-continue
        No more
    """)


def test_waiting_for_another_block_and_a_deadlock():
    source = """\
        __device__ volatile int flag;
        __global__ void wait(int expected) {
          if (blockIdx.x == 1) flag = 1;
          while (flag != expected) {}
          int done = 1;
        }
        int main() { wait<<<2, 1>>>(1); wait<<<2, 1>>>(2); cudaDeviceSynchronize(); }"""
    Driver(source).play("""
        > start kernel
        > next 2
        5 int done
        > continue
        deadlock
        4 while
        > print expected
        = 2
        > reverse-step
        > print flag
        = 1
    """)


def test_a_step_moves_only_the_focused_warp():
    debugger = Driver()
    debugger("start kernel", "cuda block 2 warp 1", "next 3")
    lines = [warp.line.number for warp in debugger.inspector.snapshot().warps]
    assert lines == [18, 21]
    debugger("next")
    assert [warp.line.number for warp in debugger.inspector.snapshot().warps] == [22, 22]
    assert "(0,0,0) (0,0,0) (1,0,0) (63,0,0) 128 test.cu 18" in " ".join(
        debugger("info cuda threads").split()
    )


def test_a_step_enters_its_own_launch_and_leaves_by_it():
    source = """\
        __global__ void k(int n) {
          int m = n;
        }
        int main() {
          for (int i = 0; i < 3; i++)
            k<<<2, 32>>>(i);
          cudaDeviceSynchronize();
        }"""
    Driver(source).play("""
        > tbreak 6 if i == 1
        > run
        > step
        k<<<(2,1,1),(32,1,1)>>> (n=1)
        > reverse-step
        6 k<<<
        > print i
        = 1
    """)


def test_the_reference_page_is_current():
    page = Path(__file__).parents[2] / "docs/guide/commands.md"
    assert page.read_text() == reference(COMMANDS), (
        "python -m simtdbg.debugger.commands > docs/guide/commands.md"
    )


def test_going_back_past_thousands_of_writes_that_change_nothing():
    source = """\
        __device__ int best;
        __global__ void k() {
          atomicMax(&best, blockIdx.x < 9 ? blockIdx.x : 3);
        }
        int main() { k<<<3000, 1>>>(); cudaDeviceSynchronize(); }"""
    Driver(source).play("""
        > run
        > watch best
        > reverse-continue
        block (8,0,0)
        Old value = 8
        New value = 7
        > condition 1 best == 2
        > reverse-continue
        block (2,0,0)
    """)


def test_a_bookmark_at_a_finding_claims_no_event():
    debugger = Driver("""__global__ void k(float *p) {
          p[1] = 2;
        }
        int main() { float *p; cudaMalloc(&p, 4); k<<<1, 1>>>(p); cudaFree(p); }""")
    debugger.play("""
        > goto finding 1
        > bookmark there
        > goto step 1
        > goto there
        p[1] = 2;
        ~ about to make
    """)
