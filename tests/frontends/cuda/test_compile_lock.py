"""The front end may be called from several threads. A fault here is a crash, so each runs in a process."""

import subprocess
import sys
import textwrap

PRELUDE = """
import gc, sys, threading
from concurrent.futures import ThreadPoolExecutor
from simtdbg.base.source import SourceFile
from simtdbg.frontends import CompileOptions, compile_files

def compiled(text):
    return compile_files([SourceFile("test.cu", text)], CompileOptions())
"""


def output_of(script):
    command = [sys.executable, "-c", PRELUDE + textwrap.dedent(script)]
    return subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stdout


def test_threads_share_a_compilation_and_leave_the_settings_of_the_process_alone():
    script = """
        sys.setswitchinterval(1e-5)
        shared = compiled('''
            template <int N> struct Sum { static const int value = N + Sum<N - 1>::value; };
            template <> struct Sum<0> { static const int value = 0; };
            template <int N> __global__ void k(int *p) { static_assert(Sum<N>::value == N * (N + 1) / 2); }
        ''')
        def work(n):
            compiled("int main() { return " + "(" * 200 + "0" + ")" * 200 + "; }").entry()
            return shared.kernel(f"k<{100 + n % 4}>")
        with ThreadPoolExecutor(8) as pool:
            kernels = list(pool.map(work, range(16)))
        print(len(set(kernels)), sys.getrecursionlimit(), gc.isenabled(), threading.stack_size())
    """
    assert output_of(script) == "4 1000 True 0\n"


def test_a_thread_with_a_small_stack_compiles_a_deep_program():
    script = """
        threading.stack_size(128 << 10)
        text = "constexpr int f(int n) { return n ? 1 + f(n - 1) : 0; } static_assert(f(500) == 500);"
        text += "template <int N> struct S { static const int v = 1 + S<N - 1>::v; };"
        text += "template <> struct S<0> { static const int v = 0; }; int main() { return S<290>::v; }"
        with ThreadPoolExecutor(1) as pool:
            print(pool.submit(lambda: compiled(text).entry() is not None).result())
    """
    assert output_of(script) == "True\n"
