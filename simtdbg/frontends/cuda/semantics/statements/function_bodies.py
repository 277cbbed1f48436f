"""Analyses the body of a function, the first time that lowering or type deduction needs it."""

from __future__ import annotations

from simtdbg.base.errors import CompileError
from simtdbg.frontends.cuda.semantics.classes import completion
from simtdbg.frontends.cuda.semantics.conversions import conversions, deduction, member_pointers, objects
from simtdbg.frontends.cuda.semantics.declarations import functions
from simtdbg.frontends.cuda.semantics.expressions import builtins, lambdas
from simtdbg.frontends.cuda.semantics.model import tree
from simtdbg.frontends.cuda.semantics.model.entities import (
    NOWHERE,
    Definition,
    Frame,
    Function,
    Parameter,
    Variable,
)
from simtdbg.frontends.cuda.semantics.model.scopes import Scope
from simtdbg.frontends.cuda.semantics.model.types import CHAR, VOID, Class
from simtdbg.frontends.cuda.semantics.statements import constructors, execution_spaces, statements, try_blocks
from simtdbg.frontends.cuda.semantics.types import c_declarations, declarators
from simtdbg.frontends.cuda.syntax.declaration_skeleton import CONSTRUCTOR, DESTRUCTOR
from simtdbg.frontends.cuda.syntax.sides import BOTH_SIDES

MAX_KERNEL_PARAMETER_BYTES = 32_764


def body_of(function: Function, on_device: bool = False) -> tree.Body:
    """Returns a function's typed body. The device gets its own if the body tests `__CUDA_ARCH__`."""
    if not completion.has_body(function):
        raise CompileError(f"'{function}' is declared but never defined", function.span)
    definition = function.definition
    own_version = bool(on_device and definition and _has_two_versions(definition))
    if own_version not in function.bodies:
        function.being_read = True
        try:
            with function.scope.program.instantiating(function, NOWHERE):
                body = _read_body(function, own_version)
                # Of two versions of a device function, only the device's is compiled.
                if own_version or not (
                    function.is_device_only and definition and _has_two_versions(definition)
                ):
                    execution_spaces.check(function, body)
                function.bodies[own_version] = body
        finally:
            function.being_read = False
    return function.bodies[own_version]


def _has_two_versions(definition: Definition) -> bool:
    r = definition.body.open()
    return r.texts[functions.body_brace(r) + 1] == BOTH_SIDES


def _read_body(function: Function, device_version: bool) -> tree.Body:
    definition = function.definition
    scope = (definition.body.scope if definition else function.scope).child()
    frame = scope.frame = Frame(function)
    r = definition.body.open(scope) if definition else None
    brace = functions.body_brace(r) if r else 0
    end = r.code.spans[r.code.partner[brace]] if r else function.span
    scope.lookup_limit = r.code.partner[brace] if r else scope.lookup_limit
    parameters = _declare_parameters(function, scope, frame)
    handlers = r.fork(r.code.after(brace)) if r and r.accept("try") else None
    if r and r.texts[brace + 1] == BOTH_SIDES:
        r.at = brace + 2
        r.at = r.code.after(functions.body_brace(r)) if device_version else r.at
        brace = functions.body_brace(r)
    listed = frame.take_prelude()
    if function.forwards_to:
        listed.append(member_pointers.forward(function.forwards_to, parameters))
    elif function.record and function.name == CONSTRUCTOR:
        listed += constructors.initialize_members(frame, r, parameters[1:], scope)
    elif function.record and function.name == DESTRUCTOR:
        listed += constructors.destroy_members(frame)
    elif not r:
        listed += constructors.assign_members(frame, parameters[1], scope)
    if r:
        listed.append(statements.read_body(r.fork(brace)))
    if handlers:
        throws_again = function.name in (CONSTRUCTOR, DESTRUCTOR)
        listed = [try_blocks.read_function_handlers(handlers, tree.Block(None, listed), throws_again)]
    if deduction.has_auto(function.type.result):
        function.type = function.type.returning(VOID)
    only = set(frame.returned)
    return tree.Body(
        parameters, listed, scope, end, only.pop() if len(only) == 1 else None, frame.device_only
    )


def _declare_parameters(function: Function, scope: Scope, frame: Frame) -> list[Variable]:
    definition, span = function.definition, function.span
    written = definition.parameters if definition else []
    if len(written) != len(function.type.parameters):
        written = [Parameter("", span, type) for type in function.type.parameters]
    if function.type.variadic:
        written = [*written, Parameter(builtins.VARIADIC_CELLS, span, CHAR.pointer)]
    # Lazy, so that each sees those before it.
    known = (c_declarations.with_lengths(parameter, scope) for parameter in written)
    declared = declarators.declare_parameters(scope, known, definition.packs if definition else [], -1)
    for variable in declared:
        completion.require_complete(variable.type, variable.span)
    if function.is_kernel and sum(one.type.size for one in declared) > MAX_KERNEL_PARAMETER_BYTES:
        raise CompileError(
            f"a kernel's parameters may take at most {MAX_KERNEL_PARAMETER_BYTES:,} bytes", span
        )
    if isinstance(function.type.result, Class):
        completion.require_complete(function.type.result, span)
    if function.record is None:
        return declared
    qualifiers = function.type.qualifiers
    object = function.record.type.qualified("const" in qualifiers, "volatile" in qualifiers)
    this = Variable("this", span, object.pointer, scope)
    this.parameter = True
    frame.this = conversions.rvalue(objects.refer(this, span))
    if function.record.is_closure and function.name == "operator()":
        lambdas.open_captures(frame, function.record)
    return [this, *declared]
