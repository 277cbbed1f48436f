"""Reads a lambda expression, and builds its closure class.

The captures are worked out from the body's tokens, so that the body can be analysed late like any other.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from simtdbg.base.errors import CompileError
from simtdbg.base.source import Span
from simtdbg.frontends.cuda.semantics.conversions import (
    constants,
    conversions,
    initialization,
    invocation,
    lifetimes,
    objects,
)
from simtdbg.frontends.cuda.semantics.expressions import initializers, members
from simtdbg.frontends.cuda.semantics.lookup import lookup
from simtdbg.frontends.cuda.semantics.model import layout, tree
from simtdbg.frontends.cuda.semantics.model.entities import (
    Definition,
    Field,
    Frame,
    Function,
    FunctionTemplate,
    Overloads,
    Pack,
    Record,
    TemplateParameter,
    TemplateSource,
    Variable,
    open_class_scope,
)
from simtdbg.frontends.cuda.semantics.model.scopes import Reader, SavedPosition, Scope
from simtdbg.frontends.cuda.semantics.model.types import (
    AUTO,
    Array,
    Placeholder,
    Type,
    function_type,
    is_integer,
    is_scalar,
)
from simtdbg.frontends.cuda.semantics.types import declarators, specifier_lists, template_parameters
from simtdbg.frontends.cuda.syntax.declaration_skeleton import CONVERSION, skip_element
from simtdbg.frontends.cuda.syntax.token_buffer import TYPE_WORDS, TokenBuffer

_UNEVALUATED = ("sizeof", "alignof", "decltype", "typeof", "noexcept")


class _Closure:
    def __init__(self, r: Reader) -> None:
        self.outer = r.scope
        self.record = Record(f"(lambda at line {r.span.line})", r.span, r.scope)
        self.record.is_closure = True
        self.names = r.scope.child()  # the scope of its init-captures
        self.scope = open_class_scope(self.record, self.names)
        self.layout = layout.Layout(self.record)
        self.layout.place_bases([], False)
        self.parts: list[tree.Part] = []

    def add(self, key: Variable | None, name: str, type: Type, value: tree.Expr) -> None:
        field = self.record.captures[key] = Field(name, value.span, type, self.record)
        self.layout.place(field, None, 0, False)
        self.parts.append(tree.Part(field.offset, value))

    def capture(self, variable: Variable, by_reference: bool, span: Span) -> None:
        if variable not in self.record.captures:
            source = objects.refer(variable, span, self.outer)
            if by_reference or (isinstance(source.type, Array) and not isinstance(source.type.length, int)):
                self.add(variable, variable.name, source.type.reference(), conversions.address_of(source))
            else:
                self.add(variable, variable.name, variable.type.referent, initialization.elementwise(source))

    def capture_this(self, span: Span, by_copy: bool = False) -> None:
        this = members.this_pointer(self.outer, span)
        if this and self.outer.frame and None not in self.record.captures:
            value = initialization.elementwise(conversions.dereference(this, span)) if by_copy else this
            self.add(None, "this", value.type, value)


def read(r: Reader) -> tree.Expr:
    """Reads a lambda.

    Reading the same tokens twice in one scope, as deduction does, gives the same closure.
    """
    return r.once(_read)


def _read(r: Reader) -> tree.Expr:
    start, closure = r.at, _Closure(r)
    default = _read_captures(r, closure)
    head = r.at
    while r.peek() != "{":
        if r.peek() in (";", ")", "]", "}", ""):
            raise r.expected("'{'")
        r.skip()
    r.skip()
    if default:
        _capture_mentioned(r, head, closure, by_reference=default == "&")
    closure.layout.finish()
    _declare_call(SavedPosition(r.code, head, closure.scope), closure.record)
    return tree.Aggregate(closure.record.type, r.span_from(start), closure.parts)


def _read_captures(r: Reader, closure: _Closure) -> str:
    """Reads the capture list, and returns its default: "=", "&" or ""."""
    r.take()
    default = r.take() if r.peek() in ("=", "&") and r.peek(1) in (",", "]") else ""
    while r.peek() != "]":
        r.accept(",")
        by_reference, by_copy, span = r.accept("&"), r.accept("*"), r.span
        if r.accept("this"):
            closure.capture_this(span, by_copy)
            continue
        at, text = r.at, r.take_name()
        if r.peek() in ("=", "{", "("):
            variable = Variable(text, span, AUTO.reference() if by_reference else AUTO, closure.names)
            value = lifetimes.initialize(variable, initializers.read_single_value(r))
            lookup.declare(closure.names, variable, at)
            closure.add(variable, text, variable.type, value)
            continue
        found = lookup.find(r.scope, text)
        r.accept("...")
        for variable in _variables_of(found):
            closure.capture(variable, by_reference, span)
        if not isinstance(found, Variable | Pack):
            raise CompileError(f"'{text}' is no variable, so it cannot be captured", span)
    r.take()
    return default


def _variables_of(entity: object) -> list[Variable]:
    listed = (
        [entity.current]
        if isinstance(entity, Pack) and entity.current
        else getattr(entity, "elements", [entity])
    )
    return [one for one in listed if isinstance(one, Variable) and not one.static and not one.type.dependent]


def _is_constant(variable: Variable) -> bool:
    """Tells whether a variable is a constant whose value can be used without capturing it."""
    value = variable.initializer if variable.type.const else None
    if value and is_integer(variable.type):
        return constants.try_integer(value, variable.scope) is not None
    return isinstance(value, tree.Const)


def _mentions(code: TokenBuffer, at: int, end: int, hidden: set[str]) -> Iterator[int]:
    """Yields the positions of `this` and of the names that may be uses of outer variables."""
    texts = code.texts
    while at < end:
        after = code.after(at)
        if texts[at] in _UNEVALUATED and texts[at + 1] != "...":
            after = _past_operand(code, at + 1)
        elif after > at + 1:
            yield from _mentions(code, at + 1, after - 1, set(hidden))
        elif code.is_name[at] and (
            code.is_name[at - 1] or texts[at - 1] in TYPE_WORDS or texts[at - 1] == "auto"
        ):
            hidden.add(texts[at])
        elif texts[at] == "this" or (
            code.is_name[at] and texts[at - 1] not in (".", "->") and texts[at] not in hidden
        ):
            yield at
        at = after


def _past_operand(code: TokenBuffer, at: int) -> int:
    while code.texts[at] == "*":
        at += 1
    return code.after(at) if code.texts[at] == "(" or code.is_name[at] else at


def _may_be_bound(code: TokenBuffer, at: int) -> bool:
    """Tells whether the name here may have its address taken, or a reference bound to it."""
    before, after = code.texts[at - 1], code.texts[at + 1]
    return before in ("&", "(", ",", "=", "{", "return") and (before == "&" or after in (")", ",", ";", "}"))


def _capture_mentioned(r: Reader, head: int, closure: _Closure, by_reference: bool) -> None:
    code, texts = r.code, r.texts
    opener = code.find("(", head, r.at)
    own = (
        {texts[at - 1] for at in range(opener, code.after(opener)) if texts[at] in (",", ")")}
        if opener
        else set()
    )
    for at in _mentions(code, code.after(opener) if opener else head, r.at, own):
        if texts[at] == "this":
            closure.capture_this(code.spans[at])
            continue
        found = lookup.find(closure.names, texts[at])
        if isinstance(found, Field) or (isinstance(found, Overloads) and found.functions[0].scope.record):
            closure.capture_this(code.spans[at])
        for variable in _variables_of(found):
            is_known = _is_constant(variable) or (variable.constexpr and not by_reference)
            if not is_known or (by_reference and _may_be_bound(code, at)):
                closure.capture(variable, by_reference, code.spans[at])


def _declare_call(head: SavedPosition, record: Record) -> None:
    r, scope = head.open(), head.scope
    written = template_parameters.read_parameters(r) if r.peek() == "<" else []
    code, head = head.code, r.save_position()
    opener = code.find("(", head.at, code.find("{", head.at, code.end) or 0)
    inside = range(opener, code.partner[opener]) if opener else range(0)
    parameters = written + [
        TemplateParameter(
            f"auto {at}",
            code.spans[at],
            Placeholder("auto", "..." in code.texts[at : skip_element(code, at)]),
        )
        for at in inside
        if code.texts[at] == "auto"
    ]
    call: Function | FunctionTemplate
    if parameters:
        call = FunctionTemplate(invocation.CALL, record.span, TemplateSource(parameters, head, head.at, True))
        call.read = partial(_read_call, head, record)
    else:
        call = _read_call(head, record, scope)
        if not (scope.library or scope.templated):
            scope.program.definitions.append(call)
        if not record.fields:
            scope.pending[CONVERSION], scope.read_pending = [0], partial(_declare_conversion, call, record)
    scope.names[invocation.CALL] = Overloads(invocation.CALL, record.span, [call])


def _read_call(head: SavedPosition, record: Record, scope: Scope) -> Function:
    r = head.open(scope)
    declarator = declarators.Declarator(AUTO, record.span, specifier_lists.Specifiers())
    words = declarator.specifiers.words
    while r.peek() in ("__device__", "__host__"):
        words.add(r.take())
    variadic = False
    if r.peek() == "(":
        declarator.parameters, declarator.packs, variadic = declarators.read_parameters(r)
    type = declarators.read_function_tail(r, AUTO, declarator, variadic)
    type = function_type(type.result, type.parameters, variadic, () if "mutable" in words else ("const",))
    function = Function(invocation.CALL, record.span, type, head.scope)
    function.record, function.words = record, words | {"constexpr", "lambda"}
    function.defaults = [parameter.default for parameter in declarator.parameters or []]
    function.noexcept_if = declarator.noexcept_if
    function.definition = Definition(r.save_position(), declarator.parameters or [], declarator.packs)
    return function


def _declare_conversion(call: Function, record: Record, _: int) -> None:
    call.scope.names[CONVERSION] = Overloads(
        CONVERSION, call.span, [invocation.lambda_conversion(call, record)]
    )


def open_captures(frame: Frame, record: Record) -> None:
    """Makes the captured variables and `this` refer to the closure's fields, for reading the body."""
    assert frame.this
    closure, frame.this = conversions.dereference(frame.this, record.span), None
    for variable, field in record.captures.items():
        held = members.field_of(closure, field, record.span)
        if variable:
            if is_scalar(variable.type) and _is_constant(variable):
                held = tree.CapturedConstant(variable.type, held.span, variable, held, category=tree.LVALUE)
            held.declared = variable.type
            frame.captured[variable] = held
        elif field.type.scalar:
            frame.this = conversions.rvalue(held)
        else:
            frame.this = conversions.address_of(held)
