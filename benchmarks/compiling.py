"""The front end's processor time on small programs and on long generated ones, the least of three runs."""

import gc
import time
from pathlib import Path

from simtdbg.base.source import SourceFile
from simtdbg.frontends import CompileOptions, compile_files

STANDARD = """#include <iostream>
#include <vector>
int main() { std::vector<int> v(3, 1); std::cout << v[1] << std::endl; }
"""
FUNCTION = """int fNUMBER(int a, float *p) {
    int s = NUMBER;
    for (int j = 0; j < a; j++) {
        if (p[j] > 0.5f && j % 3 == 1)
            s += j * a - NUMBER;
        else
            p[j] = p[j] * 2 + s;
    }
    return s; }
"""


def generated(lines: int) -> str:
    numbers = range(lines // 10)
    functions = "".join(FUNCTION.replace("NUMBER", str(number)) for number in numbers)
    calls = "".join(f"s += f{number}(4, p);\n" for number in numbers)
    return f"{functions}int main() {{ float p[4] = {{}}; int s = 0;\n{calls}}}"


def seconds(text: str) -> float:
    gc.collect()
    start = time.process_time()
    compile_files([SourceFile("program.cu", text)], CompileOptions()).entry()
    return time.process_time() - start


if __name__ == "__main__":
    programs = {
        "samples/reduce.cu": (Path(__file__).parents[1] / "samples/reduce.cu").read_text(),
        "<vector> and <iostream>": STANDARD,
        "5,000 lines": generated(5000),
        "20,000 lines": generated(20000),
    }
    for name, text in programs.items():
        print(f"{name:25} {min(seconds(text) for _ in range(3)):.2f}")
