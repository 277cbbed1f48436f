"""The part that each word of a source file plays, for colouring it. The text is parsed as it was written."""

from collections.abc import Iterator
from enum import Enum, auto
from itertools import accumulate

import tree_sitter
import tree_sitter_cuda

from simtdbg.base.source import SourceFile, printable

MAX_CHARACTERS = 2 << 20  # a longer file is left plain, so that it opens at once


class Role(Enum):
    PLAIN = auto()
    COMMENT = auto()
    KEYWORD = auto()
    TYPE = auto()
    LITERAL = auto()
    DIRECTIVE = auto()
    CUDA = auto()


_WHOLE_NODES = {
    "comment": Role.COMMENT,
    **dict.fromkeys(("primitive_type", "sized_type_specifier", "type_identifier", "auto"), Role.TYPE),
    **dict.fromkeys(("number_literal", "char_literal", "true", "false", "null"), Role.LITERAL),
    **dict.fromkeys(("string_literal", "raw_string_literal", "system_lib_string"), Role.LITERAL),
    "preproc_directive": Role.DIRECTIVE,
}
_CUDA_WORDS = {b"threadIdx", b"blockIdx", b"blockDim", b"gridDim", b"warpSize", b"<<<", b">>>"}


class Highlighter:
    """Looks only at the lines that are asked for."""

    def __init__(self, file: SourceFile) -> None:
        self._data = printable(file.text).encode()
        self._starts = list(accumulate((len(line) + 1 for line in self._data.split(b"\n")), initial=0))
        parser = tree_sitter.Parser(tree_sitter.Language(tree_sitter_cuda.language()))
        self._root = parser.parse(self._data if len(file.text) <= MAX_CHARACTERS else b"").root_node

    def line(self, number: int) -> list[tuple[str, Role]]:
        """Pieces that together are the line, made printable."""
        at, end = self._starts[number - 1], self._starts[number] - 1
        pieces = []
        for node, role in self._words(at, end):
            first, last = max(node.start_byte, at), min(node.end_byte, end)
            pieces += [(self._data[at:first], Role.PLAIN), (self._data[first:last], role)]
            at = last
        pieces.append((self._data[at:end], Role.PLAIN))
        return [(text.decode(), role) for text, role in pieces if text]

    def _words(self, start: int, end: int) -> Iterator[tuple[tree_sitter.Node, Role]]:
        pending = [self._root]
        while pending:
            node = pending.pop()
            if node.type in _WHOLE_NODES:
                yield node, _WHOLE_NODES[node.type]
            elif node.child_count:
                pending += [c for c in reversed(node.children) if c.start_byte < end and c.end_byte > start]
            elif role := self._role_of_leaf(node):
                yield node, role

    def _role_of_leaf(self, node: tree_sitter.Node) -> Role | None:
        text = self._data[node.start_byte : node.end_byte]
        if text in _CUDA_WORDS or (text.startswith(b"__") and node.type != "preproc_arg"):
            return Role.CUDA
        if node.is_named:
            return None
        if text.startswith(b"#"):
            return Role.DIRECTIVE
        return Role.KEYWORD if text[:1].isalpha() else None
