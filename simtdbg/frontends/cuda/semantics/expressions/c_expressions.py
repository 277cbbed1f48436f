"""Where C's expressions differ from C++'s: calls without overloads or prototypes, and `_Generic`."""

from __future__ import annotations

from simtdbg.base.errors import CompileError, UnsupportedError
from simtdbg.base.source import Span
from simtdbg.frontends.cuda.object_code import CFunction
from simtdbg.frontends.cuda.semantics.classes import completion
from simtdbg.frontends.cuda.semantics.conversions import conversions, folding, invocation, overloads
from simtdbg.frontends.cuda.semantics.expressions import calls
from simtdbg.frontends.cuda.semantics.model import tree, types
from simtdbg.frontends.cuda.semantics.model.analyzer import ExpressionKind
from simtdbg.frontends.cuda.semantics.model.entities import (
    Function,
    FunctionTemplate,
    Overloads,
    own_functions,
)
from simtdbg.frontends.cuda.semantics.model.scopes import Reader, Scope
from simtdbg.frontends.cuda.semantics.model.types import (
    DOUBLE,
    FLOAT,
    INT,
    NULLPTR,
    VOID,
    Class,
    Enum,
    FunctionType,
    Indirection,
    Number,
    Pointer,
    Type,
    function_type,
    is_arithmetic,
    is_float,
)
from simtdbg.frontends.cuda.semantics.types import c_declarations, declarators
from simtdbg.frontends.cuda.syntax.token_buffer import OLD_STYLE

_DESCRIBED: dict[str, Type] = {each.name: each for each in vars(types).values() if isinstance(each, Number)}
_DESCRIBED |= {"*": VOID.pointer, VOID.name: VOID, NULLPTR.name: NULLPTR}


def narrowed(callee: Overloads) -> list[Function | FunctionTemplate]:
    """Returns the overloads that C would have: the program's own, or the library's `int` or `double` one."""
    plain = [one for one in callee.functions if isinstance(one, Function)]
    wanted = INT if callee.name == "abs" else DOUBLE
    chosen = [one for one in plain if not one.scope.library] or [
        one for one in plain if one.type.result is wanted and not one.is_device_only
    ]
    return [*chosen] or callee.functions


def call(callee: tree.Expr, arguments: list[tree.Expr], span: Span, scope: Scope) -> tree.Expr | None:
    """Builds a call of a function that has no prototype. Returns None if it has one."""
    if not isinstance(callee, tree.Candidates):
        pointer = conversions.rvalue(callee)
        type = pointer.type.target if isinstance(pointer.type, Pointer) else None
        if not (isinstance(type, FunctionType) and arguments and not type.parameters):
            return None
        taken = function_type(type.result, tuple(map(_promoted_type, arguments)))
        return calls.call(folding.convert(pointer, taken.pointer), arguments, span, scope)
    declared = overloads.declared(callee.functions[0]) if callee.functions else None
    if declared and _has_prototype(declared, scope):
        return None
    result = declared.type.result if declared else INT
    function, spelled = _definition(callee.name, result, span, scope)
    if function is None:
        if unsupported := scope.program.unsupported.get(callee.name):
            raise unsupported
        return invocation.call_function(declared, None, [], span) if declared else None
    _require_agreement(function, spelled, result, arguments, span)
    return invocation.call_function(function, None, arguments, span)


def _has_prototype(function: Function, scope: Scope) -> bool:
    definition = function.definition
    is_defined = bool(definition and definition.parameters and definition.body.at <= scope.lookup_limit)
    return is_defined or c_declarations.UNPROTOTYPED not in function.words


def _definition(name: str, result: Type, span: Span, scope: Scope) -> tuple[Function | None, str]:
    """Returns the function that such a call reaches, and its declaration as text."""
    program = scope.program
    found = _defined([*own_functions(scope.root, name)]) or _defined([program.functions.get(name)])
    if not found and isinstance(other := program.others_have(name), CFunction):
        return _declared_as(other, name, result, span, scope), other.spelled
    found = found or _defined([*own_functions(program.library, name)])
    return found, found.type.spell(name) if found else ""


def _defined(found: list[Function | FunctionTemplate | None]) -> Function | None:
    defined = [one for one in found if isinstance(one, Function) and completion.has_body(one)]
    return next((one for one in defined if one.type.result is DOUBLE), next(iter(defined), None))


def c_type_of(function: Function) -> CFunction:
    """Describes a function's type to the other files, which do not know this one's structs."""

    def described(type: Type) -> str:
        type = type.enumeration.underlying if isinstance(type, Enum) else type.plain
        return "*" if isinstance(type, Indirection) else "" if isinstance(type, Class) else type.name

    type = function.type
    parameters = tuple(map(described, type.parameters))
    is_old = OLD_STYLE in function.words
    return CFunction(type.spell(function.name), described(type.result), parameters, type.variadic, is_old)


def _declared_as(other: CFunction, name: str, result: Type, span: Span, scope: Scope) -> Function:
    """Declares another file's function. `result` is the type that this file expects of it."""
    if not all((other.result, *other.parameters)):
        raise _disagreement(other.spelled, span)
    keeps_result = other.result == "*" and isinstance(result, Pointer)
    parameters = tuple(_DESCRIBED[each] for each in other.parameters)
    type = function_type(result if keeps_result else _DESCRIBED[other.result], parameters, other.variadic)
    function = Function(name, span, type, scope.root)
    function.words = {"C", OLD_STYLE} if other.old_style else {"C"}
    return function


def _disagreement(spelled: str, span: Span) -> UnsupportedError:
    return UnsupportedError(f"a call without a prototype that does not match '{spelled}'", span)


def _promoted_type(argument: tree.Expr) -> Type:
    type = conversions.rvalue(argument).type.plain
    return DOUBLE if type is FLOAT else conversions.promoted_type(argument) if is_arithmetic(type) else type


def _require_agreement(
    function: Function, spelled: str, result: Type, arguments: list[tree.Expr], span: Span
) -> None:
    """Rejects a call without a prototype that does not match the definition, and would read garbage."""

    def fits(given: Type, wanted: Type) -> bool:
        if is_float(given) and is_float(wanted) and OLD_STYLE in function.words:
            return True
        if is_float(given) or is_float(wanted) or isinstance(wanted, Class):
            return given.plain is wanted.plain
        return wanted is VOID or given.size >= wanted.size or is_arithmetic(wanted)

    type, given = function.type, [*map(_promoted_type, arguments)]
    counted = len(given) == len(type.parameters) or (type.variadic and len(given) > len(type.parameters))
    if not (
        counted and all(map(fits, given, type.parameters)) and (result is VOID or fits(result, type.result))
    ):
        raise _disagreement(spelled, span)


def read_generic(r: Reader) -> tree.Expr:
    """Reads a `_Generic` selection, starting just past the keyword."""
    span = r.span
    r.expect("(")
    subject = r.analyzer.read_expression(r, ExpressionKind.ASSIGNMENT)
    type = (
        subject.type.plain if isinstance(subject, tree.String) else conversions.rvalue(subject).type
    ).decayed
    fitting = {type, type.enumeration.underlying} if isinstance(type, Enum) else {type}
    choices: dict[bool, tree.Expr] = {}  # keyed by whether it is the default
    while r.accept(","):
        named = None if r.accept("default") else declarators.read_type_id(r)
        r.expect(":")
        value = r.analyzer.read_expression(r, ExpressionKind.ASSIGNMENT)
        if named is None or named in fitting:
            choices[named is None] = value
    r.expect(")")
    if not choices:
        raise CompileError(f"this '_Generic' has no case for '{type}'", span)
    return choices[min(choices)]
