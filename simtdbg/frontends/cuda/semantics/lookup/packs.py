"""Reads comma-separated lists, and expands the parameter packs in them.

A pattern is expanded by reading its tokens once for each element, in a scope where the pack's name stands for
that element.
"""

from collections.abc import Callable
from typing import TypeVar

from simtdbg.base.errors import CompileError
from simtdbg.frontends.cuda.semantics.lookup import lookup
from simtdbg.frontends.cuda.semantics.model.entities import Pack
from simtdbg.frontends.cuda.semantics.model.scopes import Reader, Scope, ScopeKind
from simtdbg.frontends.cuda.syntax.declaration_skeleton import may_open_angles, skip_angles, skip_element

T = TypeVar("T")


def read_list(r: Reader, closer: str, read_element: Callable[[Reader], T]) -> list[T]:
    """Reads a list's elements, from just past its opening bracket to just past `closer`."""
    elements: list[T] = []
    while r.peek() != closer:
        end = skip_element(r.code, r.at, closer == ">") if r.scope.has_packs else 0
        scopes = expansions(r, r.at, end - 1) if end and r.texts[end - 1] == "..." else None
        if scopes is None:
            elements.append(read_element(r))
        else:
            elements += [read_element(r.fork(r.at, scope)) for scope in scopes]
            r.at = end
        if not r.accept(","):
            break
        if r.peek() == closer != "}":
            raise r.expected("an expression")
    r.expect(closer)
    return elements


def expansions(r: Reader, start: int, end: int) -> list[Scope] | None:
    """Returns a scope for each element of the packs that these tokens mention, or None without a pack."""
    packs = _unexpanded(r, start, end)
    if not packs:
        return None
    if len({len(pack.elements) for pack in packs}) > 1:
        raise CompileError("these parameter packs differ in length", r.code.span(start, end))
    scopes = []
    for index in range(len(packs[0].elements)):
        scopes.append(scope := r.scope.child(ScopeKind.TEMPLATE))
        for pack in packs:
            scope.names[pack.name] = Pack(pack.name, pack.span, pack.elements, pack.elements[index])
    return scopes


def _unexpanded(r: Reader, start: int, end: int) -> list[Pack]:
    code, texts = r.code, r.texts
    packs: list[Pack] = []
    element: list[Pack] = []
    at = start
    while at < end:
        text, after = texts[at], code.after(at)
        if text == "sizeof" and texts[at + 1] == "...":
            after = code.after(at + 2)
        elif text == "<" and may_open_angles(code, at) and at < (skip_angles(code, at) or 0) <= end:
            after = skip_angles(code, at) or after
        if text == "...":
            element = []  # an inner expansion has used them up
        elif text == ",":
            packs, element = packs + element, []
        elif after > at + 1 and text != "sizeof":
            element += _unexpanded(r, at + 1, after - 1)
        elif code.is_name[at] and texts[at - 1] not in (".", "->", "::"):
            element += [found] if isinstance(found := lookup.find(r.scope, text), Pack) else []
        at = after
    return packs + element
