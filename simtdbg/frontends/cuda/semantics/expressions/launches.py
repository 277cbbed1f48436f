"""Builds a kernel launch, `kernel<<<...>>>(...)`, as a call of the library's `__simt_launch`."""

from __future__ import annotations

from simtdbg.base.errors import CompileError
from simtdbg.base.source import Span
from simtdbg.frontends.cuda.semantics.classes import completion
from simtdbg.frontends.cuda.semantics.conversions import (
    conversions,
    folding,
    initialization,
    invocation,
    overloads,
)
from simtdbg.frontends.cuda.semantics.expressions import calls
from simtdbg.frontends.cuda.semantics.model import layout, tree
from simtdbg.frontends.cuda.semantics.model.entities import Field, Record, open_class_scope
from simtdbg.frontends.cuda.semantics.model.scopes import Scope
from simtdbg.frontends.cuda.semantics.model.types import LONG, VOID, FunctionType, Type


def argument_record(parameters: list[tuple[str, Type]], scope: Scope, span: Span) -> Record:
    """Returns a struct with the layout of a kernel's block of arguments."""
    record = Record("(arguments)", span, scope.root)
    open_class_scope(record, scope.root)
    placer = layout.Layout(record)
    for name, type in parameters:
        placer.place(Field(name, span, type, record), None, 0, False)
    placer.finish()
    return record


def pack_arguments(
    signature: FunctionType, arguments: list[tree.Expr], scope: Scope, span: Span
) -> tree.Expr:
    for parameter in signature.parameters:
        completion.require_complete(parameter, span)
    record = argument_record([("", type) for type in signature.parameters], scope, span)
    parts = [
        tree.Part(field.offset, initialization.copy(field.type, argument))
        for field, argument in zip(record.fields, arguments, strict=True)
    ]
    return tree.Aggregate(record.type, span, parts)


def launch(
    kernel: tree.Expr, configuration: list[tree.Expr], arguments: list[tree.Expr], span: Span, scope: Scope
) -> tree.Expr:
    if len(configuration) > 4:
        raise CompileError("a launch takes <<<blocks, threads[, shared bytes[, stream]]>>>", span)
    if len(configuration) == 1:  # nvcc's default is one thread
        configuration = [*configuration, folding.size(1, span)]
    if isinstance(kernel, tree.Candidates):
        own = [one for one in kernel.functions if "__global__" in overloads.declared(one).words]
        if kernel.functions and not own:
            raise CompileError(f"'{kernel.name}' is not __global__, so it cannot be launched", kernel.span)
        kernel.functions = own
        function = calls.resolve(kernel, arguments, span, scope)
        kernel, arguments = (
            invocation.refer(function, kernel.span),
            invocation.with_defaults(function, arguments, span),
        )
    pointer, signature = calls.function_pointer(kernel)
    if len(arguments) != len(signature.parameters):
        raise CompileError(
            invocation.wrong_count(kernel.span.text, len(signature.parameters), signature, len(arguments)),
            span,
        )
    packed = conversions.materialized(pack_arguments(signature, arguments, scope, span))
    zero = tree.Const(LONG, span, 0, is_null=True)
    dim3 = scope.program.library_type("dim3", span)
    settings = [initialization.copy(dim3, value) for value in configuration[:2]]
    settings += [*configuration[2:], zero, zero][:2]
    code = folding.convert(pointer, VOID.qualified(const=True).pointer)
    started = invocation.call_library(
        scope, "__simt_launch", [code, *settings, conversions.address_of(packed)], span
    )
    assert isinstance(started, tree.Call)
    started.in_order = len(started.arguments)
    return started
