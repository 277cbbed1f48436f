"""nvcc's options. Most change nothing here, and are accepted so that a Makefile's flags can be pasted."""

from argparse import SUPPRESS, ArgumentParser
from collections.abc import Iterator, Sequence

_SWITCHES = """-g --debug -G --device-debug -lineinfo --generate-line-info -m64 -w
    -extended-lambda --extended-lambda
    --expt-extended-lambda -use_fast_math --use_fast_math -Wno-deprecated-gpu-targets""".split()
_WITH_VALUE = """-O -o -l -L -std --std -arch --gpu-architecture -code --gpu-code -gencode --generate-code
    -rdc --relocatable-device-code -ccbin -maxrregcount --maxrregcount -fmad --fmad""".split()
_FOR_OTHER_TOOLS = "-Xcompiler --compiler-options -Xptxas --ptxas-options -Xlinker --linker-options".split()


def accept_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--expt-relaxed-constexpr",
        "-expt-relaxed-constexpr",
        dest="relaxed_constexpr",
        action="store_true",
        help=SUPPRESS,
    )
    parser.add_argument(*_SWITCHES, dest="ignored", action="store_true", help=SUPPRESS)
    parser.add_argument(*_WITH_VALUE, *_FOR_OTHER_TOOLS, dest="ignored", help=SUPPRESS)


def with_values_attached(words: Sequence[str]) -> Iterator[str]:
    """Turns `-Xptxas -v` into `-Xptxas=-v`, since argparse would take the value for an option."""
    rest = iter(words)
    for word in rest:
        yield f"{word}={next(rest, '')}" if word in _FOR_OTHER_TOOLS else word
