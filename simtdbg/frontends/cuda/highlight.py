"""Finds the keywords, literals and comments of CUDA C++, for syntax highlighting.

tree-sitter parses the text as it was written, without preprocessing. A wrong guess only costs a colour.
"""

from collections.abc import Iterator

import tree_sitter
import tree_sitter_cuda

from simtdbg.frontends.interface import Role

_WHOLE_NODES = {
    "comment": Role.COMMENT,
    **dict.fromkeys(("primitive_type", "sized_type_specifier", "type_identifier", "auto"), Role.TYPE),
    **dict.fromkeys(("number_literal", "char_literal", "true", "false", "null"), Role.LITERAL),
    **dict.fromkeys(("string_literal", "raw_string_literal", "system_lib_string"), Role.LITERAL),
    "preproc_directive": Role.DIRECTIVE,
}
_CUDA_WORDS = {b"threadIdx", b"blockIdx", b"blockDim", b"gridDim", b"warpSize", b"<<<", b">>>"}


class CudaWordFinder:
    """Implements `WordFinder` for CUDA C++."""

    def __init__(self, data: bytes) -> None:
        self._data = data
        self._root = (
            tree_sitter.Parser(tree_sitter.Language(tree_sitter_cuda.language())).parse(data).root_node
        )

    def words(self, start: int, end: int) -> Iterator[tuple[int, int, Role]]:
        pending = [self._root]
        while pending:
            node = pending.pop()
            if node.type in _WHOLE_NODES:
                yield node.start_byte, node.end_byte, _WHOLE_NODES[node.type]
            elif node.child_count:
                pending += [c for c in reversed(node.children) if c.start_byte < end and c.end_byte > start]
            elif role := self._role_of_leaf(node):
                yield node.start_byte, node.end_byte, role

    def _role_of_leaf(self, node: tree_sitter.Node) -> Role | None:
        text = self._data[node.start_byte : node.end_byte]
        if text in _CUDA_WORDS or (text.startswith(b"__") and node.type != "preproc_arg"):
            return Role.CUDA
        if node.is_named:
            return None
        if text.startswith(b"#"):
            return Role.DIRECTIVE
        return Role.KEYWORD if text[:1].isalpha() else None
