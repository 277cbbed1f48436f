"""Finds how the statements of a function nest, with tree-sitter-cuda.

What a simple statement or a condition means depends on the declarations before it, which tree-sitter does not
know. So it is shown a placeholder for each: `if (a < b) T *p; else f(x);` is shown as `if(0) 0; else 0;`. The
result points back to the real tokens, and `semantics` reads those once their scope is known.
"""

from bisect import bisect_right
from typing import NamedTuple

import tree_sitter

from simtdbg.base.errors import CompileError
from simtdbg.frontends.cuda.syntax.declaration_skeleton import skip_attributes
from simtdbg.frontends.cuda.syntax.grammar import Misparse, parse_body
from simtdbg.frontends.cuda.syntax.token_buffer import ATTRIBUTES, Cursor, TokenBuffer

# A `switch` is shown as a `while`, because the grammar requires braces after `switch` and C++ does not.
_HEADS = {"if": "if(0)", "while": "while(0)", "switch": "while(0)", "for": "for(;;)", "catch": "catch(...)"}
_SIMPLE = "0;"
_ALONE = frozenset({"{", "}", "else", "do", "try", ";"})
_NEVER_INSIDE = frozenset({"}", "", "for", "while", "do", "if", "else", "switch", "return", "case", "break"})


class Skeleton(NamedTuple):
    """A statement, and the statements nested in it."""

    kind: str  # tree-sitter's name for the kind of node
    at: int  # its first token
    children: list["Skeleton"]
    closing: int = 0  # the `while` of a `do`


def parse_skeleton(code: TokenBuffer, start: int) -> Skeleton:
    """Returns the skeleton of the block whose `{` is at `start`."""
    pieces, offsets, positions = [], [], []
    cursor, size = Cursor(code, start), 0
    while cursor.at <= code.partner[start]:
        first = cursor.at
        cursor.at = bare = skip_attributes(code, first)
        offsets.append(size)
        pieces.append(_placeholder(cursor))
        # A declaration reads its own attributes, such as `alignas`.
        positions.append(first if pieces[-1] == _SIMPLE and code.texts[first] in ATTRIBUTES else bare)
        size += len(pieces[-1]) + 1
    try:
        body, base = parse_body(" ".join(pieces))
    except Misparse as misparse:
        index = max(bisect_right(offsets, misparse.args[0]) - 1, 0)
        at = positions[index - (index > 0 and pieces[index - 1] == "else")]
        raise CompileError(f"this '{code.texts[at]}' starts no whole statement", code.spans[at]) from None
    return _convert(body, code, {base + offset: at for offset, at in zip(offsets, positions, strict=True)})


def _placeholder(cursor: Cursor) -> str:
    """Skips one simple statement, label, brace or statement head, and returns the text shown in its place."""
    text = cursor.take()
    if text in _ALONE:
        return text
    if text in _HEADS:
        cursor.accept("constexpr")
        if cursor.peek() != "(":
            raise cursor.expected("'('")
        cursor.skip()
        return _HEADS[text]
    if text == "case":
        _skip_case_value(cursor)
    if text in ("case", "default") or (cursor.at_name(-1) and cursor.peek() == ":"):
        cursor.expect(":")
        return "l:;" if cursor.peek() == "}" else "l:"
    cursor.at -= 1
    cursor.skip()
    # Reading the statement finds a missing semicolon, and knows better where it belongs.
    while not cursor.accept(";") and cursor.peek() not in _NEVER_INSIDE:
        cursor.skip()
    return _SIMPLE


def _skip_case_value(cursor: Cursor) -> None:
    questions = 0
    while (text := cursor.peek()) not in (";", "}") and (text != ":" or questions):
        questions += (text == "?") - (text == ":")
        cursor.skip()


def _convert(node: tree_sitter.Node, code: TokenBuffer, position: dict[int, int]) -> Skeleton:
    kind, at = node.type, position[node.start_byte]
    if kind == "expression_statement":
        if code.texts[at] in ("else", "catch"):
            raise CompileError(f"this '{code.texts[at]}' follows nothing that takes one", code.spans[at])
        return Skeleton(kind, at, [])
    if not kind.endswith(("_statement", "_clause")) or (code.texts[at] == "else") != (kind == "else_clause"):
        raise CompileError(f"this '{code.texts[at]}' starts no whole statement", code.spans[at])
    kind = "switch_statement" if code.texts[at] == "switch" else kind
    nested = (
        child
        for child in node.named_children
        if child.start_byte in position and child.start_byte != node.start_byte
    )
    closing = position[node.children[2].start_byte] if kind == "do_statement" else 0
    return Skeleton(kind, at, [_convert(child, code, position) for child in nested], closing)
