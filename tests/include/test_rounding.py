"""Arithmetic with a chosen rounding mode, on the device against exact fractions."""

import math
import operator
import sys
from fractions import Fraction

import numpy as np
import pytest

import simtdbg
from simtdbg.engine import Checkpoints
from tests.support import compile_source, start

OPERATIONS = {"add": operator.add, "mul": operator.mul, "div": operator.truediv}
CALLS = [(name, mode) for name in OPERATIONS for mode in ("ru", "rd", "rz")]


def rounded(exact, mode):
    largest = Fraction(sys.float_info.max)
    nearest = float(max(min(exact, largest), -largest))
    goes_up = mode == "ru" or (mode == "rz" and exact < 0)
    is_wrong = Fraction(nearest) < exact if goes_up else Fraction(nearest) > exact
    return math.nextafter(nearest, math.inf if goes_up else -math.inf) if is_wrong else nearest


def test_doubles_of_every_size_round_the_right_way():
    chance = np.random.default_rng(0)
    exponents = chance.choice([-1073, -1050, -1022, -900, -540, -450, -53, 0, 1, 60, 512, 1023], (2, 512))
    fractions = np.where(chance.random((2, 512)) < 0.2, 1, 1 + chance.random((2, 512)))
    a, b = np.ldexp(fractions * chance.choice([-1, 1], (2, 512)), exponents)
    body = "".join(f"*out++ = __d{name}_{mode}(a[t], b[t]);" for name, mode in CALLS)
    kernel = simtdbg.compile(f"""__global__ void k(double *a, double *b, double *out) {{
        int t = threadIdx.x; out += t * {len(CALLS)}; {body} }}""").kernel("k")
    out = np.zeros((512, len(CALLS)))
    assert not kernel[1, 512](a, b, out).findings
    assert out.tolist() == [
        [rounded(OPERATIONS[name](Fraction(x), Fraction(y)), mode) for name, mode in CALLS]
        for x, y in zip(a.tolist(), b.tolist(), strict=True)
    ]


@pytest.mark.parametrize("use", ['atof("0.1")', 'sscanf("0.1", "%lf", &x)', "(long double)x / 3"])
def test_what_would_ignore_the_hosts_mode_is_refused(use):
    includes = "#include <cfenv>\n#include <cstdio>\n#include <cstdlib>\n"
    program = simtdbg.compile(f"{includes}int main() {{ double x = 1; fesetround(FE_UPWARD); x = {use}; }}")
    with pytest.raises(simtdbg.UnsupportedError, match="rounding mode"):
        program.run()


def test_the_hosts_mode_goes_back_in_time():
    body = "for (int i = 0; i < 40; i++) fesetround(i % 4 << 10), x /= 3;"
    run = start(compile_source(f"#include <cfenv>\nint main() {{ double x = 1; {body} }}"))
    checkpoints, modes = Checkpoints(run.machine), []
    while not run.machine.ended:
        checkpoints.take()
        modes.append(run.machine.threads.current.rounding)
        run.machine.run(23, armed=False)
    assert len(set(modes)) == 4
    for checkpoint, mode in list(zip(checkpoints.chain, modes, strict=True))[::-1]:
        checkpoints.restore(checkpoint)
        assert run.machine.threads.current.rounding == mode
