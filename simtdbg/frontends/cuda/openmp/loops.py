"""Reads loops in OpenMP's canonical form, whose iterations can be counted before they run."""

from typing import NamedTuple

from simtdbg.base.errors import CompileError, UnsupportedError
from simtdbg.frontends.cuda.openmp.directives import Directive, end_of_statement
from simtdbg.frontends.cuda.openmp.fragments import Tokens, after, fill, outside_brackets, split, texts
from simtdbg.frontends.cuda.tokens import Token

# What each comparison adds to the distance from the start to the bound, with the variable on its left.
_REACH = {"<": 0, "<=": 1, ">": 0, ">=": -1, "!=": 0}
_SCHEDULES = {"static": 0, "auto": 0, "runtime": 1, "dynamic": 1, "guided": 1}  # the default chunks


class Loop(NamedTuple):
    """The header of one `for`."""

    start: Tokens  # a declaration or an assignment
    variable: Token
    is_declared: bool
    distance: Tokens
    step: Tokens


def read_loops(directive: Directive, statement: Tokens) -> tuple[list[Loop], Tokens]:
    """Returns the headers of the loops that a directive shares out, outermost first, and their body."""
    count = "".join(texts(directive.only("collapse") or [])) or "1"
    if not count.isdecimal() or int(count) < 1:
        raise UnsupportedError("a 'collapse' of anything but a plain number", directive.at.span)
    loops: list[Loop] = []
    while len(loops) < int(count):
        while loops and statement[0].text == "{" and end_of_statement(statement, 1) == len(statement) - 1:
            statement = statement[1:-1]
        if texts(statement[:2]) != ["for", "("]:
            raise CompileError(f"'#pragma omp {directive.name}' needs a 'for' loop here", statement[0].span)
        end = after(statement, 1)
        loops.append(_read_header(statement[0], split(statement[2 : end - 1], ";")))
        statement = statement[end:]
    for number, loop in enumerate(loops):
        mentioned = texts(loop.start + loop.distance + loop.step)
        if any(outer.variable.text in mentioned for outer in loops[:number]):
            raise UnsupportedError("a 'collapse' of loops that are not rectangular", loop.variable.span)
    return loops, statement


def _read_header(keyword: Token, parts: list[Tokens]) -> Loop:
    equals = next(outside_brackets(parts[0], ("=",)), 0)
    if len(parts) != 3 or not equals:
        raise UnsupportedError("an OpenMP loop that does not begin with 'variable = value'", keyword.span)
    start, test, change = parts
    variable = start[equals - 1]
    return Loop(start, variable, equals > 1, _distance(variable, test), _step(variable, change))


def _distance(variable: Token, test: Tokens) -> Tokens:
    while len(test) > 2 and test[0].text == "(" and after(test, 0) == len(test):
        test = test[1:-1]
    if len(test) > 2 and test[0].text == variable.text and test[1].text in _REACH:
        bound, reach = test[2:], _REACH[test[1].text]
    elif len(test) > 2 and test[-1].text == variable.text and test[-2].text in _REACH:
        bound, reach = test[:-2], -_REACH[test[-2].text]
    else:
        raise CompileError(f"an OpenMP loop must compare '{variable.text}' with a bound", variable.span)
    if next(outside_brackets(bound, ("&&", "||")), None) is not None:
        raise CompileError("an OpenMP loop must have one comparison as its condition", test[0].span)
    return fill(f"__simt_omp_distance(X, (BOUND)) + {reach}", test[0], X=[variable], BOUND=bound)


def _step(variable: Token, change: Tokens) -> Tokens:
    name, spelled = variable.text, texts(change)
    if sorted(spelled) in (["++", name], ["--", name]):
        return fill("1" if "++" in spelled else "-1", variable)
    if spelled[:2] in ([name, "+="], [name, "-="]):
        return fill(f"{spelled[1][0]}(long)(STEP)", variable, STEP=change[2:])
    if spelled[:2] == [name, "="] and name in spelled[2:]:  # what it adds is its value for 0
        rest = [
            token for token in change[2:] for token in (fill("0L", token) if token.text == name else [token])
        ]
        return fill("(long)(STEP)", variable, STEP=rest)
    raise CompileError(f"an OpenMP loop must add a fixed step to '{name}'", variable.span)


def chunk_of(directive: Directive) -> Tokens:
    """Returns how many iterations a thread takes at a time, or 0 for an equal share."""
    kind, *chunk = split(directive.only("schedule") or fill("static", directive.at), ",")
    name = kind[-1].text if kind else ""  # a modifier may come before it
    if name not in _SCHEDULES:
        raise CompileError(f"'{name}' is not a kind of schedule", directive.at.span)
    return chunk[0] if chunk else fill(str(_SCHEDULES[name]), directive.at)
