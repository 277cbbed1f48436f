"""Makes the private copies that a construct's clauses ask for, and hands their results back."""

from simtdbg.base.errors import CompileError, UnsupportedError
from simtdbg.frontends.cuda.openmp.directives import Directive
from simtdbg.frontends.cuda.openmp.fragments import Tokens, fill, outside_brackets, split, texts
from simtdbg.frontends.cuda.tokens import Token, TokenKind

# The character by which the library knows each operator.
_REDUCTIONS = {
    "+": "+",
    "-": "+",
    "*": "*",
    "&": "&",
    "|": "|",
    "^": "^",
    "&&": "A",
    "||": "O",
    "min": "<",
    "max": ">",
}


def _variables(directive: Directive, listed: Tokens) -> list[Token]:
    for item in split(listed, ","):
        if not item or item[0].kind is not TokenKind.NAME:
            raise CompileError("expected the name of a variable", (item or [directive.at])[0].span)
        if len(item) > 1:
            raise UnsupportedError(f"'{''.join(texts(item))}' in a clause of OpenMP", item[0].span)
    return [item[0] for item in split(listed, ",")]


class PrivateCopies:
    """The variables of which each thread has its own within one construct."""

    def __init__(self, directive: Directive, loop_variables: Tokens) -> None:
        self._at = directive.at
        self._copied, self._last, private = (
            {each.text: each for listed in directive.all(name) for each in _variables(directive, listed)}
            for name in ("firstprivate", "lastprivate", "private")
        )
        self._reduced: dict[str, tuple[Token, str]] = {}
        for clause in directive.all("reduction"):
            colon = next(outside_brackets(clause, (":",)), None)
            if colon is None:
                raise CompileError("expected an operator and a ':' in the reduction", self._at.span)
            operator = "".join(texts(clause[:colon]))
            if operator not in _REDUCTIONS:
                raise UnsupportedError(f"the OpenMP reduction '{operator}'", self._at.span)
            for each in _variables(directive, clause[colon + 1 :]):
                self._reduced[each.text] = each, _REDUCTIONS[operator]
        unset = {each.text: each for each in loop_variables} | private | self._last
        unset |= {name: each for name, (each, _) in self._reduced.items()}
        self._unset = [each for name, each in unset.items() if name not in self._copied]

    def _for(self, variable: Token, pattern: str) -> Tokens:
        holes = {
            "X": [variable],
            "ORIGINAL": [variable._replace(text=f"__omp_original_{variable.text}")],
            "HOLDER": [variable._replace(text=f"__omp_holder_{variable.text}")],
        }
        return fill(pattern, self._at, **holes)

    def declarations(self) -> Tokens:
        made: Tokens = []
        for each in [*self._last.values(), *(each for each, _ in self._reduced.values())]:
            made += self._for(each, "typeof(X) *ORIGINAL = &X;")
        for each in self._copied.values():
            made += self._for(each, "typeof(__simt_omp_copy(&X)) HOLDER = __simt_omp_copy(&X);")
            made += self._for(each, "typeof(X) &X = HOLDER.value;")
        for each in self._unset:
            made += self._for(each, "typeof(X) X;")
        for each, operator in self._reduced.values():
            made += self._for(each, f"__simt_omp_begin_reduction(&X, '{operator}');")
        if self._copied.keys() & self._last.keys():  # all must have read it before the last writes it
            made += fill("__simt_omp_barrier();", self._at)
        return made

    def last_values(self) -> Tokens:
        """Returns what the thread that ran the last iteration or section does afterwards."""
        return [
            token
            for each in self._last.values()
            for token in self._for(each, "__simt_omp_assign(ORIGINAL, &X);")
        ]

    def reductions(self) -> Tokens:
        made: Tokens = []
        for each, operator in self._reduced.values():
            made += self._for(each, f"__simt_omp_combine(ORIGINAL, &X, '{operator}');")
        return made and fill("__simt_omp_enter(0); ALL __simt_omp_leave(0);", self._at, ALL=made)
