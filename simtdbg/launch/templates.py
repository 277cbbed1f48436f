"""Guesses template arguments with which a kernel compiles, for the examples of `examples`."""

import re
from collections.abc import Iterator
from itertools import chain, islice, product
from typing import TYPE_CHECKING

from simtdbg.base.errors import CompileError
from simtdbg.ir.code import Function, reachable
from simtdbg.ir.values import Space, Static

if TYPE_CHECKING:
    from simtdbg.frontends import Compilation, KernelInfo

TYPES = ("float", "int")
NUMBERS = ("256", "16", "64", "2", "1")
MOST_GUESSES = 100
MOST_SUBSTITUTIONS = 4
USUAL_SHARED = 48 << 10
_NAME = re.compile(r"\b(?!true\b|false\b)[A-Za-z_]\w*")


def instantiate(compilation: "Compilation", info: "KernelInfo") -> Function:
    if not info.required:
        return compilation.kernel(info.name, info.span)
    failures: list[CompileError] = []
    for values in islice(_guesses(info), MOST_GUESSES):
        try:
            kernel = compilation.kernel(f"{info.name}<{', '.join(values)}>", info.span)
        except CompileError as error:
            if failures and error.span == failures[-1].span and "assert" not in error.message:
                break  # the arguments are not to blame
            failures.append(error)
            continue
        statics = (each for each in reachable(kernel) if isinstance(each, Static))
        if sum(each.data_type.size for each in statics if each.space is Space.SHARED) <= USUAL_SHARED:
            return kernel
    raise failures[0] if failures else CompileError("it takes too much shared memory", info.span)


def _guesses(info: "KernelInfo") -> Iterator[list[str]]:
    """Yields lists of arguments.

    Host code mostly has a constant with each parameter's name, so only the rest are guessed.
    """
    names = [each.name or f"unnamed{at}" for at, each in enumerate(info.required)]
    numeric = [name for name, each in zip(names, info.required, strict=True) if not each.is_type]
    formulas = {name: formula for name in numeric if (formula := _formula(name, info, numeric))}
    free = [name for name in numeric if name not in formulas]
    alike = [(number,) * len(free) for number in NUMBERS[:3]]
    for numbers in chain(alike, product(NUMBERS, repeat=len(free))):
        known = formulas | dict(zip(free, numbers, strict=True))
        for type in TYPES[: 1 + (numeric != names)]:
            yield [_substituted(name, known) if name in known else type for name in names]


def _formula(name: str, info: "KernelInfo", parameters: list[str]) -> str | None:
    assigned = re.compile(rf"\bconst(?:expr)? \w+ {re.escape(name)}\s*=\s*([^;]+);")
    found = assigned.search(info.span.file.text, info.span.end)
    if found is None:
        return None
    used = {word for word in _NAME.findall(found[1]) if not (word.isupper() and "_" in word)}  # less macros
    return f"({found[1]})" if used <= set(parameters) - {name} else None


def _substituted(formula: str, known: dict[str, str]) -> str:
    for _ in range(MOST_SUBSTITUTIONS):
        formula = _NAME.sub(lambda name: known.get(name[0], name[0]), formula)
    return formula
