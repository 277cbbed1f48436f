"""Rewrites each directive together with its statement."""

import zlib
from dataclasses import replace

from simtdbg.base.errors import CompileError
from simtdbg.frontends.cuda.openmp.atomics import rewrite_atomic
from simtdbg.frontends.cuda.openmp.data_sharing import PrivateCopies
from simtdbg.frontends.cuda.openmp.directives import TEAM_CLAUSES, Directive, end_of_statement, read_directive
from simtdbg.frontends.cuda.openmp.fragments import Tokens, fill, texts
from simtdbg.frontends.cuda.openmp.loops import chunk_of, read_loops
from simtdbg.frontends.cuda.tokens import OPENMP_START

# `__omp_number` counts through the iterations of all collapsed loops, or through the sections.
_SHARED_OUT = """{
    COPIES
    SET_UP
    __simt_omp_share __omp_share = __simt_omp_divide(COUNT, CHUNK);
    while (__simt_omp_next(&__omp_share))
        for (long __omp_number = __omp_share.first, __omp_end = __omp_share.end;
             __omp_number < __omp_end; __omp_number++) { BODY }
    LAST
    REDUCTIONS
    BARRIER
}"""


def rewrite(tokens: Tokens) -> Tokens:
    """Returns the tokens with plain C++ in place of every directive."""
    made: Tokens = []
    at = 0
    while at < len(tokens):
        if tokens[at].text != OPENMP_START:
            made.append(tokens[at])
            at += 1
            continue
        directive, start = read_directive(tokens, at)
        at = end_of_statement(tokens, start) if directive.has_statement else start
        made += _construct(directive, tokens[start:at])
    return made


def _construct(directive: Directive, statement: Tokens) -> Tokens:
    at = directive.at
    match directive.name:
        case "parallel" | "parallel for" | "parallel sections":
            return _parallel(directive, statement)
        case "for":
            return _loop(directive, statement)
        case "sections":
            return _sections(directive, statement)
        case "single":
            holes = {"COPIES": PrivateCopies(directive, []).declarations(), "BARRIER": _barrier(directive)}
            return fill(
                "{ if (__simt_omp_single()) { COPIES BODY } BARRIER }", at, BODY=rewrite(statement), **holes
            )
        case "master":
            return fill("{ if (__simt_omp_is_master()) { BODY } }", at, BODY=rewrite(statement))
        case "critical":
            name = 1 + zlib.crc32("".join(texts(directive.argument)).encode())
            return fill(
                f"{{ __simt_omp_enter({name}); BODY __simt_omp_leave({name}); }}", at, BODY=rewrite(statement)
            )
        case "atomic":
            return rewrite_atomic(directive, statement)
        case "barrier" | "flush":
            return fill(f"__simt_omp_{directive.name}();", at)
    raise CompileError("'#pragma omp section' belongs directly within 'sections'", at.span)


def _barrier(directive: Directive) -> Tokens:
    return [] if directive.all("nowait") else fill("__simt_omp_barrier();", directive.at)


def _parallel(directive: Directive, statement: Tokens) -> Tokens:
    at, inner = directive.at, directive.name.removeprefix("parallel").strip()
    if inner:  # joining the team stands for the barrier
        clauses = [each for each in directive.clauses if each[0] not in TEAM_CLAUSES]
        body = _construct(replace(directive, name=inner, clauses=[*clauses, ("nowait", [])]), statement)
    else:
        copies = PrivateCopies(directive, [])
        body = [*copies.declarations(), *fill("{ BODY }", at, BODY=rewrite(statement)), *copies.reductions()]
    size = fill("(long)(N)", at, N=directive.only("num_threads") or fill("0", at))
    if condition := directive.only("if"):
        condition = condition[2:] if texts(condition[:2]) == ["parallel", ":"] else condition
        size = fill("(CONDITION) ? SIZE : 1L", at, CONDITION=condition, SIZE=size)
    return fill("__simt_omp_parallel(SIZE, [&]() { BODY });", at, SIZE=size, BODY=body)


def _share_out(directive: Directive, copies: PrivateCopies, final: Tokens, **holes: Tokens) -> Tokens:
    """Fills in `_SHARED_OUT`. `final` gives the loops' variables their values after the loops."""
    at, last = directive.at, copies.last_values()
    pattern = "if (__omp_share.count && __omp_share.end == __omp_share.count) { FINAL VALUES }"
    holes["LAST"] = last and fill(pattern, at, FINAL=final, VALUES=last)
    holes |= {"COPIES": copies.declarations(), "REDUCTIONS": copies.reductions()}
    return fill(_SHARED_OUT, at, BARRIER=_barrier(directive), **holes)


def _loop(directive: Directive, statement: Tokens) -> Tokens:
    loops, body = read_loops(directive, statement)
    set_up: Tokens = []
    values: Tokens = []
    final: Tokens = []
    counts = [f"__omp_count{number}" for number in range(len(loops))]
    for number, loop in enumerate(loops):
        first, step, count = f"__omp_first{number}", f"__omp_step{number}", counts[number]
        holes = {"X": [loop.variable], "START": loop.start, "STEP": loop.step, "DISTANCE": loop.distance}
        counting = f"long {step} = STEP, {count} = __simt_omp_count(DISTANCE, {step});"
        set_up += fill(f"START; typeof(X) {first} = X; {counting}", statement[0], **holes)
        index = " / ".join(["__omp_number", *counts[number + 1 :]]) + (f" % {count}" if number else "")
        values += fill(f"X = {first} + {index} * {step};", statement[0], **holes)
        final += fill(f"X = {first} + {count} * {step};", statement[0], **holes)
    copies = PrivateCopies(directive, [loop.variable for loop in loops if not loop.is_declared])
    total = fill(" * ".join(counts), directive.at)
    return _share_out(
        directive,
        copies,
        final,
        SET_UP=set_up,
        COUNT=total,
        CHUNK=chunk_of(directive),
        BODY=values + rewrite(body),
    )


def _sections(directive: Directive, statement: Tokens) -> Tokens:
    if statement[0].text != "{":
        raise CompileError("'#pragma omp sections' needs a block in braces", statement[0].span)
    sections: list[Tokens] = [[]]  # the first needs no directive
    at = 1
    while at < len(statement) - 1:
        if texts(statement[at : at + 2]) == [OPENMP_START, "section"]:
            sections.append([])
            at = read_directive(statement, at)[1]
        start, at = at, end_of_statement(statement, at)
        sections[-1] += statement[start:at]
    sections = [each for each in sections if each]
    body: Tokens = []
    for number, section in enumerate(sections):
        body += fill(f"if (__omp_number == {number}) {{ BODY }}", directive.at, BODY=rewrite(section))
    count, one = fill(str(len(sections)), directive.at), fill("1", directive.at)
    return _share_out(
        directive, PrivateCopies(directive, []), [], SET_UP=[], COUNT=count, CHUNK=one, BODY=body
    )
