"""Pitched copies and fills, against numpy's slices."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support import MAX_STEPS, compile_source, run_source, start

COPIES = """
int main(int, char **words) {
    int width = atoi(words[1]), height = atoi(words[2]), pitch = atoi(words[3]), host_pitch = atoi(words[4]);
    unsigned char host[240], *device;
    for (int i = 0; i < 240; i++) host[i] = i;
    cudaMalloc(&device, 240);
    cudaMemset(device, 255, 240);
    cudaMemcpy2D(device, pitch, host, host_pitch, width, height, cudaMemcpyHostToDevice);
    cudaMemset2D(device + 1, pitch, 250, width / 2, height);
    cudaMemcpy(host, device, 240, cudaMemcpyDeviceToHost);
    fwrite(host, 1, 240, stdout);
    cudaFree(device);
}
"""


@pytest.fixture(scope="module")
def copies():
    return compile_source(COPIES)


@settings(max_examples=25)
@given(
    st.integers(1, 8),
    st.integers(1, 10),
    st.sampled_from([8, 12, 24]),
    st.sampled_from([8, 20]),
    st.booleans(),
)
def test_rows_land_where_slices_do(copies, width, height, pitch, host_pitch, checks):
    run = start(copies, args=[str(each) for each in (width, height, pitch, host_pitch)], checks=checks)
    assert run.execution.finish(MAX_STEPS) and not run.faults
    expected = np.full(240, 255, np.uint8).reshape(-1, pitch)
    expected[:height, :width] = np.arange(240).reshape(-1, host_pitch)[:height, :width]
    expected[:height, 1 : 1 + width // 2] = 250
    assert run.output.getvalue() == expected.tobytes()


@pytest.mark.parametrize(
    ("body", "found"),
    [
        ("COPY(pinned, 4); cudaDeviceSynchronize(); return pinned[12];", []),
        ("COPY(pinned, 4); cudaDeviceSynchronize(); return pinned[13] + 1;", ["UNINITIALIZED"]),
        ("COPY(pinned, 4); pinned[12] = 1;", ["RACE"]),
        ("COPY(pinned, 4); pinned[13] = 1;", []),
        ("int few[12]; COPY(few, 4);", ["OUT_OF_BOUNDS"]),
    ],
    ids=["a row", "a gap", "racing with a row", "racing with a gap", "one row too many"],
)
def test_the_checkers_see_the_rows_and_not_the_gaps(body, found):
    text = f"""
        #define COPY(to, rows) cudaMemcpy2DAsync(to, 16, device, 8, 4, rows, cudaMemcpyDeviceToHost)
        int f(int *device, int *pinned) {{ {body} return 0; }}
        int main() {{
            int *device, *pinned;
            cudaMalloc(&device, 32), cudaMallocHost(&pinned, 64), cudaMemset(device, 0, 32);
            f(device, pinned);
            cudaDeviceReset();
        }}"""
    assert [fault.kind.name for fault in run_source(text, checks=True, may_fault=True).faults] == found
