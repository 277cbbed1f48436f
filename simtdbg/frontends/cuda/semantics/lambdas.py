"""Lambdas. What one captures is settled from its tokens, so that its body can be read late like any other."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from simtdbg.base.errors import CompileError
from simtdbg.base.source import Span
from simtdbg.frontends.cuda.semantics import (
    calls,
    classes,
    constants,
    conversions,
    declarators,
    deduction,
    initialization,
    layout,
    lookup,
    members,
    specifier_lists,
    template_declarations,
    tree,
    variables,
)
from simtdbg.frontends.cuda.semantics.entities import (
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
)
from simtdbg.frontends.cuda.semantics.scopes import Bookmark, Reader, Scope
from simtdbg.frontends.cuda.semantics.types import (
    AUTO,
    Array,
    FunctionType,
    Placeholder,
    Pointer,
    Type,
    function_type,
    is_integer,
    is_scalar,
)
from simtdbg.frontends.cuda.syntax.code import TYPE_WORDS, Code
from simtdbg.frontends.cuda.syntax.outline import CONVERSION, skip_element

CALL = "operator()"
_UNEVALUATED = ("sizeof", "alignof", "decltype", "typeof", "noexcept")


class _Closure:
    def __init__(self, r: Reader) -> None:
        self.outer = r.scope
        self.record = Record(f"(lambda at line {r.span.line})", r.span, r.scope)
        self.record.is_closure = True
        self.names = r.scope.child()  # of its init-captures
        self.scope = classes.open_scope(self.record, self.names)
        self.layout = layout.Layout(self.record)
        self.layout.place_bases([], False)
        self.parts: list[tree.Part] = []

    def add(self, key: Variable | None, name: str, type: Type, value: tree.Expr) -> None:
        field = self.record.captures[key] = Field(name, value.span, type, self.record)
        self.layout.place(field, None, 0, False)
        self.parts.append(tree.Part(field.offset, value))

    def capture(self, variable: Variable, by_reference: bool, span: Span) -> None:
        if variable not in self.record.captures:
            source = variables.refer(variable, span, self.outer)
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
    """Tokens that are read twice in one scope, as for deduction, give one closure."""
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
    _declare_call(Bookmark(r.code, head, closure.scope), closure.record)
    return tree.Aggregate(closure.record.type, r.span_from(start), closure.parts)


def _read_captures(r: Reader, closure: _Closure) -> str:
    """Gives the default, `=` or `&`, if there is one."""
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
            value = variables.initialize(variable, variables.read_single_value(r))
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
    """Its value needs no capture, and stays usable where a constant is needed."""
    value = variable.initializer if variable.type.const else None
    if value and is_integer(variable.type):
        return constants.try_integer(value, variable.scope) is not None
    return isinstance(value, tree.Const)


def _mentions(code: Code, at: int, end: int, hidden: set[str]) -> Iterator[int]:
    """Where `this` or a name may be used, but for names that are plainly declared inside."""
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


def _past_operand(code: Code, at: int) -> int:
    while code.texts[at] == "*":
        at += 1
    return code.after(at) if code.texts[at] == "(" or code.is_name[at] else at


def _may_be_bound(code: Code, at: int) -> bool:
    """Whether the name here may have its address taken, or a reference bound to it."""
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


def _declare_call(head: Bookmark, record: Record) -> None:
    r, scope = head.open(), head.scope
    written = template_declarations.read_parameters(r) if r.peek() == "<" else []
    code, head = head.code, r.bookmark()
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
        call = FunctionTemplate(CALL, record.span, TemplateSource(parameters, head, head.at, True))
        call.read = partial(_read_call, head, record)
    else:
        call = _read_call(head, record, scope)
        if not record.fields:
            scope.pending[CONVERSION], scope.read_pending = [0], partial(_declare_conversion, call, record)
    scope.names[CALL] = Overloads(CALL, record.span, [call])


def _read_call(head: Bookmark, record: Record, scope: Scope) -> Function:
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
    function = Function(CALL, record.span, type, head.scope)
    function.record, function.words = record, words | {"constexpr", "lambda"}
    function.defaults = [parameter.default for parameter in declarator.parameters or []]
    function.noexcept_if = declarator.noexcept_if
    function.definition = Definition(r.bookmark(), declarator.parameters or [], declarator.packs)
    return function


def _declare_conversion(call: Function, record: Record, _: int) -> None:
    call.scope.names[CONVERSION] = Overloads(CONVERSION, call.span, [_conversion(call, record)])


def generic_conversion(record: Record, target: Type) -> Function | None:
    """For a generic lambda without captures, if the target is a pointer to a function."""
    template = lookup.own_functions(record.scope, CALL)[0]
    wanted = target.target if isinstance(target, Pointer) else None
    if record.fields or not (isinstance(template, FunctionTemplate) and isinstance(wanted, FunctionType)):
        return None
    call = deduction.for_call(
        template, None, [calls.value_of_type(one, record.span) for one in wanted.parameters]
    )
    if call and call not in record.to_pointers:
        record.to_pointers[call] = _conversion(call, record)
    return call and record.to_pointers[call]


def _conversion(call: Function, record: Record) -> Function:
    """To a pointer to a plain function with the same body."""
    type = function_type(calls.result_type(call), call.type.parameters, call.type.variadic)
    plain = Function(CALL, call.span, type, call.scope)
    plain.words, plain.definition = call.words, call.definition
    conversion = Function(
        CONVERSION, call.span, function_type(type.pointer, (), False, ("const",)), call.scope
    )
    conversion.record, conversion.words = record, {"implicit", "constexpr"}
    conversion.constant_result = conversions.address_of(calls.refer(plain, call.span))
    return conversion


def open_captures(frame: Frame, record: Record) -> None:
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
