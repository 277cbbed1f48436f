"""The layout pass on a source program. `tests/ir/analysis` tries it on random graphs."""

from tests.support import run_source


def test_lanes_meet_before_either_goto_goes_round_again():
    source = """
        __global__ void k() {
            int round = 0;
        again:
            unsigned mask = __activemask();
            if (threadIdx.x == 0) printf("%x ", mask);
            if (++round == 3) return;
            if (threadIdx.x % 2) goto odd;
            goto again;
        odd:
            goto again;
        }
        int main() { k<<<1, 4>>>(); cudaDeviceSynchronize(); }"""
    assert run_source(source).stdout == "f f f "
