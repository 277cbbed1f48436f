"""Holds a file's preprocessed tokens with their brackets paired, and provides a cursor over them."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from functools import cached_property

from simtdbg.base.errors import CompileError, UnsupportedError
from simtdbg.base.source import Span
from simtdbg.frontends.cuda.tokens import Token, TokenKind

MAX_NESTING = 256

TYPE_WORDS = frozenset(
    "void bool char short int long signed unsigned float double wchar_t char16_t char32_t __int128".split()
)
CLASS_KEYS = frozenset({"struct", "class", "union", "enum"})
OLD_STYLE = "(old style)"  # marks a C function that was defined without a prototype
CUDA_SPECIFIERS = frozenset("__global__ __device__ __host__ __shared__ __constant__ __managed__".split())
SPECIFIERS = (CUDA_SPECIFIERS | {OLD_STYLE}) | frozenset(
    "typedef static extern inline constexpr virtual explicit friend mutable thread_local __noinline__ "
    "__grid_constant__".split()
)
# Each is followed by parentheses.
ATTRIBUTES = frozenset("__attribute__ alignas __launch_bounds__ __cluster_dims__ __maxnreg__".split())
TYPE_OPERATORS = frozenset({"decltype", "typeof", "__underlying_type"})
TYPE_STARTS = TYPE_WORDS | CLASS_KEYS | TYPE_OPERATORS | {"const", "volatile", "typename", "auto"}
CASTS = frozenset({"static_cast", "reinterpret_cast", "const_cast", "dynamic_cast"})
KEYWORDS = (TYPE_STARTS | SPECIFIERS | ATTRIBUTES | CASTS) | frozenset(
    "alignof asm break case catch continue default delete do else false for goto if namespace new noexcept "
    "nullptr operator private protected public return sizeof static_assert switch template this throw true "
    "try typeid using while".split()
)
CLOSERS = {"(": ")", "[": "]", "{": "}"}

_NAMES_IN_C = CASTS | frozenset(
    "catch class delete explicit friend mutable namespace new operator private protected public template "
    "this throw try typeid typename using virtual bool true false nullptr constexpr decltype noexcept".split()
)
_IGNORED_IN_C = frozenset({"restrict", "auto"})
_IGNORED = frozenset(
    "__restrict__ __restrict __extension__ register constinit _Noreturn __device_builtin__ __inline_hint__ "
    "__nv_pure__".split()
)
_RESTRICT = frozenset({"__restrict__", "__restrict"})
_SYNONYMS = {
    "__inline__": "inline",
    "__inline": "inline",
    "__forceinline__": "inline",
    "__volatile__": "volatile",
    "__volatile": "volatile",
    "__signed": "signed",
    "__const__": "const",
    "__signed__": "signed",
    "__const": "const",
    "__asm__": "asm",
    "__asm": "asm",
    "__typeof__": "typeof",
    "__typeof": "typeof",
    "__alignof__": "alignof",
    "__alignof": "alignof",
    "__align__": "alignas",
    "__builtin_align__": "alignas",
    "__attribute": "__attribute__",
    "_Bool": "bool",
    "__auto_type": "auto",
    "_Thread_local": "thread_local",
    "_Static_assert": "static_assert",
    "_Alignas": "alignas",
    "_Alignof": "alignof",
    "consteval": "constexpr",
    "__thread": "thread_local",
}
_LOOKAHEAD = 4
_INTEGER_WORDS = frozenset({"int", "unsigned", "long", "bool", "size_t", "uint32_t", "int64_t"})


class TokenBuffer:
    """Tokens as parallel lists.

    A few empty tokens at the end let a reader look ahead without a test. `partner` maps each opening bracket
    to its closing one. `>>` is held as two `>`, since it may close two lists of template arguments, and
    `glued` has the position of the first. `restrict` is no token, and `restricted` has the names that it
    qualifies.
    """

    def __init__(self, tokens: Iterable[Token], end: Span, in_c: bool = False) -> None:
        self.texts: list[str] = []
        self.kinds: list[TokenKind] = []
        self.spans: list[Span] = []
        self.glued: set[int] = set()
        self.restricted: set[tuple[str, Span]] = set()
        self._packings: list[tuple[int, int | None]] = [(-1, None)]
        self._take(tokens, in_c)
        self.end = len(self.texts)
        self.texts += [""] * _LOOKAHEAD
        self.kinds += [TokenKind.PUNCTUATION] * _LOOKAHEAD
        self.spans += [end] * _LOOKAHEAD
        self.is_name = [
            kind is TokenKind.NAME and text not in KEYWORDS
            for kind, text in zip(self.kinds, self.texts, strict=True)
        ]
        self.partner = self._pair_brackets()

    def _take(self, tokens: Iterable[Token], in_c: bool) -> None:
        stream = iter(tokens)
        saved_packings: list[int | None] = []
        after_restrict = False
        for kind, text, span, _, _ in stream:
            if after_restrict and text != "const":
                self.restricted.add((text, span))
                after_restrict = False
            after_restrict |= text in _RESTRICT or (in_c and text == "restrict")
            if kind is TokenKind.STRAY:
                unclosed = text[0] in "\"'"
                raise CompileError(f"missing closing {text[0]}" if unclosed else f"stray {text!a}", span)
            if text == "__simt_pack":
                self._pack(list(iter(lambda: next(stream).text, ")")), saved_packings)
            elif text == ">>":
                self.glued.add(len(self.texts))
                self.texts += ">", ">"
                self.kinds += kind, kind
                self.spans += span, span
            elif in_c and text in _NAMES_IN_C:
                self.texts.append(f"{text}_")
                self.kinds.append(kind)
                self.spans.append(span)
            elif text not in _IGNORED and not (in_c and text in _IGNORED_IN_C):
                self.texts.append(_SYNONYMS.get(text, text))
                self.kinds.append(kind)
                self.spans.append(span)

    def _pack(self, words: list[str], saved: list[int | None]) -> None:
        packing = None
        if "push" in words:
            packing = self._packings[-1][1]
            saved.append(packing)
        elif "pop" in words and saved:
            packing = saved.pop()
        packing = next((int(word) for word in words if word.isdecimal()), packing)
        self._packings.append((len(self.texts), packing))

    def _pair_brackets(self) -> dict[int, int]:
        partner: dict[int, int] = {}
        opened: list[int] = []
        for at, text in enumerate(self.texts):
            if text in CLOSERS:
                opened.append(at)
                if len(opened) > MAX_NESTING:
                    raise UnsupportedError(f"brackets nest deeper than {MAX_NESTING}", self.spans[at])
            elif text in (")", "]", "}"):
                if not opened:
                    raise CompileError(f"this '{text}' closes nothing", self.spans[at])
                start = opened.pop()
                if CLOSERS[self.texts[start]] != text:
                    raise self._unclosed(start, at)
                partner[start] = at
        if opened:
            raise CompileError(f"this '{self.texts[opened[-1]]}' is never closed", self.spans[opened[-1]])
        return partner

    def _unclosed(self, start: int, at: int) -> CompileError:
        opener = self.texts[start]
        if opener == "{":
            return CompileError(f"this '{self.texts[at]}' closes nothing", self.spans[at])
        return CompileError(
            f"this '{opener}' is never closed",
            self.spans[start],
            [(f"expected '{CLOSERS[opener]}' before this", self.spans[at])],
        )

    @cached_property
    def integer_parameters(self) -> set[str]:
        """The names that some template declares as integer parameters. After one, `<` is a comparison."""
        found: set[str] = set()
        texts = self.texts
        for at in (at + 1 for at, text in enumerate(texts) if text == "template" and texts[at + 1] == "<"):
            while texts[at] not in (">", "{", ";", ""):
                if texts[at] in _INTEGER_WORDS and self.is_name[at + 1]:
                    found.add(texts[at + 1])
                at = self.after(at)
        return found

    def packing_at(self, at: int) -> int | None:
        """Returns the `#pragma pack` value in force at a token."""
        return self._packings[bisect_right(self._packings, at, key=lambda entry: entry[0]) - 1][1]

    def after(self, at: int) -> int:
        """Returns the position past this token, or past the whole bracketed group that it opens."""
        return self.partner.get(at, at) + 1

    def find(self, text: str, start: int, end: int) -> int | None:
        """Returns the position of the first such token that is outside all brackets, or None."""
        while start < end:
            if self.texts[start] == text:
                return start
            start = self.after(start)
        return None

    def tokens(self, start: int, end: int) -> Iterator[Token]:
        """Yields tokens from which an equal buffer for this range can be built."""
        span = self.spans[start]
        if len(self._packings) > 1:
            for text in ("__simt_pack", "(", str(self.packing_at(start) or ""), ")"):
                yield Token(TokenKind.NAME, text, span, span, True)
        for at in range(start, end):
            if at - 1 not in self.glued:
                text = ">>" if at in self.glued else self.texts[at]
                yield Token(self.kinds[at], text, self.spans[at], self.spans[at], True)

    def span(self, start: int, end: int) -> Span:
        return self.spans[start].to(self.spans[end - 1])


class Cursor:
    """A position in a `TokenBuffer`, with the usual operations of a recursive-descent parser."""

    __slots__ = ("at", "code", "texts")

    def __init__(self, code: TokenBuffer, at: int) -> None:
        self.code = code
        self.texts = code.texts
        self.at = at

    @property
    def span(self) -> Span:
        return self.code.spans[self.at]

    def peek(self, ahead: int = 0) -> str:
        return self.texts[self.at + ahead]

    def at_name(self, ahead: int = 0) -> bool:
        return self.code.is_name[self.at + ahead]

    def take(self) -> str:
        self.at += 1
        return self.texts[self.at - 1]

    def accept(self, text: str) -> bool:
        if self.texts[self.at] != text:
            return False
        self.at += 1
        return True

    def expect(self, text: str) -> None:
        if not self.accept(text):
            raise self.expected(f"'{text}'")

    def take_name(self) -> str:
        if not self.at_name():
            raise self.expected("a name")
        return self.take()

    def skip(self) -> None:
        self.at = self.code.after(self.at)

    def span_from(self, start: int) -> Span:
        return self.code.span(start, self.at)

    def expected(self, what: str) -> CompileError:
        """Returns an "expected ..." error. If a line ended just before, it points at the end of that line."""
        span = self.span
        if self.at:
            before = self.code.spans[self.at - 1]
            if before.file is not span.file or before.file.line_of(before.end) < span.line:
                span = Span(before.file, before.end, before.end + 1)
        found = f"before '{self.peek()}'" if self.peek() else "at the end"
        return CompileError(f"expected {what} {found}", span)
