"""The way into semantic analysis: creates a program, and reads a translation unit into it.

It sits above every layer, so it is also where the `Analyzer` protocol is tied to its functions.
"""

from collections.abc import Callable
from itertools import pairwise

from simtdbg.frontends.cuda.object_code import CATCHES, DELETES, OtherFiles
from simtdbg.frontends.cuda.semantics.declarations import class_bodies, declarations
from simtdbg.frontends.cuda.semantics.expressions import expressions, initializers
from simtdbg.frontends.cuda.semantics.model import tree
from simtdbg.frontends.cuda.semantics.model.program import ProgramState, UnitSettings
from simtdbg.frontends.cuda.semantics.model.scopes import Reader, Scope, ScopeKind
from simtdbg.frontends.cuda.semantics.statements import function_bodies, statements
from simtdbg.frontends.cuda.semantics.templates import function_templates, instantiation
from simtdbg.frontends.cuda.syntax.token_buffer import TokenBuffer

_EXTENDED_LAMBDAS = frozenset({("]", "__device__"), ("]", "__host__")})

# A program without any of these needs no code for unwinding. The library catches on behalf of the names.
_CATCHING = frozenset({"catch", "async", "make_exception_ptr", "packaged_task", "promise"})


class _Analyzer:
    """Implements `Analyzer` by naming the function behind each entry point."""

    read_expression = staticmethod(expressions.read_expression)
    read_initializer = staticmethod(initializers.read_initializer)
    read_statement_expression = staticmethod(statements.read_statement_expression)
    read_item = staticmethod(declarations.read_item)
    define_class = staticmethod(class_bodies.define)
    body_of = staticmethod(function_bodies.body_of)
    instantiate = staticmethod(instantiation.instantiate)
    pattern_of = staticmethod(function_templates.pattern_of)
    specialize = staticmethod(function_templates.specialize)
    find_definition = staticmethod(function_templates.find_definition)
    read_outside_members = staticmethod(instantiation.read_outside_members)


def new_program(
    cuda_arch: int, evaluate: Callable[[tree.Expr], tree.Expr], others: OtherFiles | None
) -> ProgramState:
    """Returns an empty program. `evaluate` gives the value of a constant expression that does not fold."""
    return ProgramState(cuda_arch, _Analyzer(), evaluate, others)


def traits_of(code: TokenBuffer) -> set[str]:
    """Returns what a file has that changes the code of every file in its program."""
    found = {
        CATCHES: not _CATCHING.isdisjoint(code.texts),
        DELETES: "operator" in code.texts and ("operator", "delete") in pairwise(code.texts),
    }
    return {trait for trait, has_it in found.items() if has_it}


def read_unit(program: ProgramState, code: TokenBuffer, settings: UnitSettings) -> Scope:
    """Reads the declarations of the preprocessed file, and returns its global scope."""
    scope = Scope(program, ScopeKind.NAMESPACE, None)
    scope.extend(program.library)
    if not _EXTENDED_LAMBDAS.isdisjoint(pairwise(code.texts)):  # nvcc includes <functional> for these
        settings = settings._replace(headers=settings.headers | {"functional"})
    program.code, program.settings, program.traits = code, settings, traits_of(code)
    program.overloads_operators = "operator" in code.texts
    declarations.read_namespace_body(Reader(code, 0, scope), code.end)
    return scope
