"""A library that simtdbg lacks is refused where the run reaches it, and not where it is mentioned."""

import pytest

from simtdbg.base.errors import UnsupportedError
from tests.support import compile_source, start

HEAD = """#include <cudnn.h>
#include <stdio.h>
#include <vector>
extern "C" int cusparseGetVersion(int);
void check(cudnnStatus_t status) {}
struct Loud { cudnnHandle_t handle; Loud() { puts("made"); } };
__global__ void k(int used) { if (used) ncclMagic(); }
"""
# With an argument, each must stop at the `@`.
CASES = [
    "cudnnHandle_t handle, *other = NULL; if (argc > 1) @cudnnCreate(&handle);",
    'if (argc > 1) { int version = @cudnnGetVersion(); printf("%d", version); }',
    "int a = 1, mode = CUDNN_SOFTMAX_FAST; if (argc > 1) return @a;",
    "if (argc > 1) @check(0);",
    "std::vector<cudnnHandle_t> all; if (argc > 1) @all.clear();",
    "if (argc > 1) { const auto &[a, b] = @cudnnPair(); return a + b; }",
    "cudnnHandle_t h; if (argc > 1) @h = 0;",
    "int x = 0; if (argc > 1) x *= @CUDNN_MAJOR; if (x) return 1;",
    "if (argc > 1) { @Loud loud; }",
    "if (argc > 1) @cusparseGetVersion(1);",
    "if (argc > 1) { @glVertex3f(0, 0, 0); }",
    "if (argc > 1) { int count = 0; @cudnnStatus_t status = count++; }",
    "for (int i = 1; i < argc; ++i) { while (@MPI_Win_sync()) { continue; } break; }",
    "if (argc > 1) switch (argc) { case 1: break; case @CUDNN_STATUS_SUCCESS: break; }",
    "switch (argc) { case 2: @cudnnCreate(0); case 1: break; default: return 1; }",
    "auto later = [] { @cudnnCreate(0); }; if (argc > 1) later();",
]


@pytest.mark.parametrize("body", CASES)
def test_only_a_path_through_the_library_is_refused(body):
    marked = f'{HEAD}int main(int argc, char **) {{ puts("before"); {body} puts("after"); }}'
    program = compile_source(marked.replace("@", ""))
    avoiding, reaching = start(program, checks=True), start(program, args=["x"])
    assert avoiding.execution.finish()
    assert (avoiding.stdout, avoiding.status, avoiding.faults) == ("before\nafter\n", 0, [])
    with pytest.raises(UnsupportedError, match="lacks") as caught:
        reaching.execution.finish()
    assert reaching.stdout == "before\n"
    assert caught.value.span.start == marked.index("@")


def test_a_kernel_is_refused_only_if_a_thread_gets_there():
    program = compile_source(
        HEAD + "int main(int argc, char **) { k<<<1, 1>>>(argc > 1); cudaDeviceSynchronize(); }"
    )
    assert start(program).execution.finish()
    with pytest.raises(UnsupportedError, match="ncclMagic"):
        start(program, args=["x"]).execution.finish()


def test_a_label_that_others_jump_to_is_not_dropped():
    body = 'switch (argc) { case 1: if (cudnnGetVersion()) { case 2: puts("two"); } }'
    run = start(compile_source(f"{HEAD}int main(int argc, char **) {{ {body} }}"), args=["x"])
    with pytest.raises(UnsupportedError, match="cudnnGetVersion"):
        run.execution.finish()
