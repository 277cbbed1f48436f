"""Rewrites `#pragma omp atomic`. An update becomes a loop of compare-and-swap on a copy of the value."""

from simtdbg.base.errors import CompileError
from simtdbg.frontends.cuda.openmp.directives import ATOMIC_ORDERS, Directive
from simtdbg.frontends.cuda.openmp.fragments import Tokens, fill, outside_brackets, split, texts

_OPERATORS = ("+", "-", "*", "/", "&", "|", "^", "<<", ">>")
_ASSIGNMENTS = ("=", *(f"{operator}=" for operator in _OPERATORS))
_STEPS = ("++", "--")
_UPDATE = """{
    typeof(X) *__omp_place = &(X);
    OPERAND
    typeof(__atomic_load_n(__omp_place, 0)) __omp_old = __atomic_load_n(__omp_place, 0), __omp_new;
    do { __omp_new = __omp_old; BODY }
    while (!__atomic_compare_exchange_n(__omp_place, &__omp_old, __omp_new, 0, ORDER, 0));
}"""


def rewrite_atomic(directive: Directive, statement: Tokens) -> Tokens:
    at, clauses = statement[0], {name for name, _ in directive.clauses}
    order = fill(str(max(ATOMIC_ORDERS.get(name, 0) for name in {"", *clauses})), at)
    parts = split(statement[1:-1] if at.text == "{" else statement, ";")[:-1]
    if not all(parts) or len(parts) not in ((1, 2) if "capture" in clauses else (1,)):
        raise _wrong_form(statement)
    if clauses & {"read", "write"}:
        left, right = _assignment(parts[0])
        pattern = (
            "L = __atomic_load_n(&(R), ORDER);"
            if "read" in clauses
            else "__atomic_store_n(&(L), (R), ORDER);"
        )
        return fill(pattern, at, L=left, R=right, ORDER=order)
    if "capture" not in clauses:
        place, operand, update = _update(parts[0])
        body = fill("UPDATE;", at, UPDATE=update)
    elif len(parts) == 1:
        result, rest = _assignment(parts[0])
        place, operand, update = _update(rest)
        body = fill("V = UPDATE;", at, V=result, UPDATE=update)
    else:
        reads_first = _reads(parts[0], parts[1])
        if not reads_first and not _reads(parts[1], parts[0]):
            raise _wrong_form(statement)
        place, operand, update = _update(parts[reads_first])
        pattern = "V = __omp_new; UPDATE;" if reads_first else "UPDATE; V = __omp_new;"
        body = fill(pattern, at, V=_assignment(parts[not reads_first])[0], UPDATE=update)
    once = operand and fill("typeof((E)) __omp_operand = (E);", at, E=operand)
    return fill(_UPDATE, at, X=place, OPERAND=once, BODY=body, ORDER=order)


def _wrong_form(statement: Tokens) -> CompileError:
    return CompileError("this statement has no form that '#pragma omp atomic' allows", statement[0].span)


def _assignment(expression: Tokens) -> tuple[Tokens, Tokens]:
    equals = next(outside_brackets(expression, ("=",)), 0)
    if not 0 < equals < len(expression) - 1:
        raise _wrong_form(expression)
    return expression[:equals], expression[equals + 1 :]


def _reads(expression: Tokens, update: Tokens) -> bool:
    """Returns whether an expression is `v = x`, for the `x` that another one updates."""
    sides = split(expression, "=")
    return len(sides) == 2 and texts(sides[1]) == texts(_update(update)[0])


def _update(expression: Tokens) -> tuple[Tokens, Tokens, Tokens]:
    """Returns what is updated, the other operand if there is one, and the same update of the copy."""
    first, last = expression[0], expression[-1]
    at = next(outside_brackets(expression, _ASSIGNMENTS), 0)
    if not at and first.text in _STEPS:
        return expression[1:], [], fill(f"{first.text}__omp_new", first)
    if not at and last.text in _STEPS:
        return expression[:-1], [], fill(f"__omp_new{last.text}", first)
    place, assignment, value = expression[:at], expression[at].text, expression[at + 1 :]
    if not place or not value:
        raise _wrong_form(expression)
    size, spelled = len(place), texts(value)
    if assignment == "=" and len(value) > size + 1:
        if spelled[:size] == texts(place) and spelled[size] in _OPERATORS:
            # The minus stays with the operand, or `x = x - a - b` would add `b`.
            operator, rest = (
                ("+", value[size:]) if spelled[size] == "-" else (spelled[size], value[size + 1 :])
            )
            return place, rest, fill(f"__omp_new {operator}= __omp_operand", first)
        if spelled[-size:] == texts(place) and spelled[-size - 1] in _OPERATORS:
            pattern = f"__omp_new = __omp_operand {spelled[-size - 1]} __omp_new"
            return place, value[: -size - 1], fill(pattern, first)
    return place, value, fill(f"__omp_new {assignment} __omp_operand", first)
