"""Parses `#define`, and keeps the table of macros."""

from collections.abc import Callable
from dataclasses import dataclass, field

from simtdbg.base.errors import CompileError
from simtdbg.base.source import SourceFile, Span
from simtdbg.frontends.cuda.preprocessor.lexer import HASH, PASTE, spell
from simtdbg.frontends.cuda.tokens import Token, TokenKind
from simtdbg.ir.debug_info import Macros


@dataclass(eq=False, slots=True)
class Macro:
    name: str
    body: list[Token] = field(default_factory=list)
    parameters: dict[str, int] | None = None  # positions by name; None for an object-like macro
    variadic: bool = False
    # For a built-in: computes the replacement from its name and argument.
    compute: Callable[[Token, list[Token]], list[Token]] | None = None


def parse_definition(name: Token, rest: list[Token]) -> Macro:
    macro = Macro(name.text, rest)
    if rest and rest[0].text == "(" and not rest[0].spaced:
        _parse_parameters(macro, rest)
    for end in macro.body[:1] + macro.body[-1:]:
        if end.text in PASTE:
            raise CompileError("'##' cannot stand at either end of a macro", end.span)
    if macro.parameters is not None:
        operands = {*macro.parameters, "__VA_OPT__"} if macro.variadic else macro.parameters
        for index, token in enumerate(macro.body, 1):
            if token.text in HASH and (index == len(macro.body) or macro.body[index].text not in operands):
                raise CompileError("'#' must be followed by a parameter of the macro", token.span)
    return macro


def _parse_parameters(macro: Macro, rest: list[Token]) -> None:
    close = next((index for index, token in enumerate(rest) if token.text == ")"), None)
    if close is None:
        raise CompileError("the macro's parameter list has no ')'", rest[0].span)
    listed, macro.body = rest[1:close], rest[close + 1 :]
    macro.parameters = {}
    if listed and listed[-1].text == "...":
        macro.variadic = True
        dots = listed.pop()
        if len(listed) % 2 == 0:
            listed.append(dots._replace(kind=TokenKind.NAME, text="__VA_ARGS__"))
    for index, token in enumerate(listed):
        if index % 2:
            if token.text != "," or index + 1 == len(listed):
                raise CompileError("expected ',' and another parameter, or ')'", token.span)
        elif token.kind is not TokenKind.NAME or token.text in macro.parameters:
            raise CompileError("expected the name of a new parameter", token.span)
        else:
            macro.parameters[token.text] = index // 2


class MacroTable:
    """The macros now defined, and their history, so that the debugger can expand text as at any line."""

    def __init__(self) -> None:
        self.current: dict[str, Macro] = {}
        self._changes: list[tuple[str, Macro | None]] = []
        self._texts: dict[SourceFile, list[tuple[int, int, int]]] = {}  # start, end, changes so far
        self._pushed: dict[str, list[Macro | None]] = {}

    def set(self, name: str, macro: Macro | None) -> None:
        self._changes.append((name, macro))
        if macro is None:
            self.current.pop(name, None)
        else:
            self.current[name] = macro

    def push(self, name: str) -> None:
        self._pushed.setdefault(name, []).append(self.current.get(name))

    def pop(self, name: str) -> None:
        if self._pushed.get(name):
            self.set(name, self._pushed[name].pop())

    def note_text(self, span: Span) -> None:
        """Records that the text of `span` is being read with the current macros."""
        self._texts.setdefault(span.file, []).append((span.start, span.end, len(self._changes)))

    def at(self, span: Span) -> dict[str, Macro]:
        """Returns the macros as they were when `span` was first read, or else the final ones."""
        texts = self._texts.get(span.file, [])
        count = next((count for start, end, count in texts if start <= span.start <= end), None)
        return {name: macro for name, macro in dict(self._changes[:count]).items() if macro}

    def history(self) -> Macros:
        """Returns the history as debug information. A built-in macro is in it as if undefined."""
        changes: list[tuple[str, str, str | None]] = [
            (name, _parameter_list(macro), spell(macro.body))
            if macro and not macro.compute
            else (name, "", None)
            for name, macro in self._changes
        ]
        regions = [
            (Span(file, start, end), count)
            for file, texts in self._texts.items()
            for start, end, count in texts
        ]
        return Macros(changes, regions)


def _parameter_list(macro: Macro) -> str:
    if macro.parameters is None:
        return ""
    listed = ",".join(macro.parameters).removesuffix("__VA_ARGS__")
    return f"({listed}...)" if macro.variadic else f"({listed})"
