"""Expands macros in the text between directives.

The input is a stack. A macro's replacement is pushed on it, above the macro itself as a marker, and the macro
stays disabled until that marker is popped. A name read while its macro is disabled never expands again.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from simtdbg.base.errors import CompileError, UnsupportedError
from simtdbg.base.source import Span
from simtdbg.frontends.cuda.preprocessor.lexer import HASH, PASTE, escape, kind_of, spell
from simtdbg.frontends.cuda.preprocessor.limits import MAX_NESTING, Budget
from simtdbg.frontends.cuda.preprocessor.macros import Macro
from simtdbg.frontends.cuda.tokens import Token, TokenKind

_Stack = list[Token | Macro]


class _Painted(Token):
    """A name that was met inside its own macro and must never be expanded ("painted blue")."""

    __slots__ = ()


@dataclass(slots=True)
class _Call:
    macro: Macro
    span: Span
    arguments: list[list[Token]] = field(default_factory=list)
    omits_variadic: bool = False
    expanded: dict[int, list[Token]] = field(default_factory=dict)


class Expander:
    def __init__(self, macros: Mapping[str, Macro], budget: Budget, in_condition: bool = False) -> None:
        self._macros = macros
        self._budget = budget
        self._in_condition = in_condition
        self._disabled: set[Macro] = set()
        self._depth = 0

    def expand(self, tokens: list[Token], more: Callable[[], list[Token]] = list) -> list[Token]:
        """Returns the tokens with macros expanded.

        `more` supplies further text when arguments span a directive.
        """
        stack: _Stack = list(reversed(tokens))
        output: list[Token] = []
        macros, disabled = self._macros, self._disabled
        owed_space = False  # a replacement begins with the spacing of its macro's name
        while stack:
            token = stack.pop()
            if isinstance(token, Macro):
                disabled.discard(token)
                continue
            if owed_space:
                token, owed_space = token._replace(spaced=True), False
            macro = macros.get(token.text)
            if macro is None or isinstance(token, _Painted):
                is_test = self._in_condition and token.text == "defined" and not self._depth
                output.append(self._test_defined(token, stack) if is_test else token)
            elif macro in disabled:
                output.append(_Painted(*token))
            elif macro.parameters is not None and not self._opens_call(stack):
                output.append(token)
            else:
                call = self._read_call(macro, token, stack, more)
                if macro.compute:
                    replacement = macro.compute(token, call.arguments[0] if call.arguments else [])
                else:
                    replacement = self._substitute(macro.body, call)
                self._budget.spend(len(replacement) + 1, call.span)
                disabled.add(macro)
                stack.append(macro)
                stack += reversed(replacement)
                owed_space = token.spaced
        return output

    def _peek(self, stack: _Stack) -> Token | None:
        while stack:
            if not isinstance(top := stack[-1], Macro):
                return top
            self._disabled.discard(top)
            stack.pop()
        return None

    def _opens_call(self, stack: _Stack) -> bool:
        following = self._peek(stack)
        return following is not None and following.text == "("

    def _test_defined(self, keyword: Token, stack: _Stack) -> Token:
        operand = []
        for _ in range(3 if self._opens_call(stack) else 1):
            if token := self._peek(stack):
                operand.append(token)
                stack.pop()
        match operand:
            case [name] | [_, name, Token(text=")")] if name.kind is TokenKind.NAME:
                return keyword._replace(kind=TokenKind.NUMBER, text=str(int(name.text in self._macros)))
        raise CompileError("'defined' needs the name of a macro", keyword.span)

    def _read_call(self, macro: Macro, name: Token, stack: _Stack, more: Callable[[], list[Token]]) -> _Call:
        if macro.parameters is None:
            return _Call(macro, name.span)
        stack.pop()
        last_argument = len(macro.parameters) if macro.variadic else 0
        arguments: list[list[Token]] = [[]]
        depth = 0
        while True:
            if not stack:
                stack += reversed(more())
                if not stack:
                    raise CompileError(f"the call of macro '{macro.name}' has no closing ')'", name.span)
            token = stack.pop()
            if isinstance(token, Macro):
                self._disabled.discard(token)
            elif token.text == ")" and not depth:
                return _checked(_Call(macro, name.span.to(token.span), arguments))
            elif token.text == "," and not depth and len(arguments) != last_argument:
                arguments.append([])
            else:
                depth += (token.text == "(") - (token.text == ")")
                painted = self._macros.get(token.text) in self._disabled
                arguments[-1].append(_Painted(*token) if painted else token)

    def _substitute(self, body: list[Token], call: _Call) -> list[Token]:
        """Returns a macro's body with its arguments substituted, and `#` and `##` applied."""
        parameters = call.macro.parameters or {}
        output: list[Token] = []
        previous: list[Token] = []  # the left operand of `##`, which may be empty
        index = 0
        owed_space = False
        while index < len(body):
            pasting = body[index].text in PASTE
            while body[index].text in PASTE:
                index += 1
            token = body[index]
            piece, index = self._operand(body, index, call, pasting)
            if not pasting:
                owed_space = bool(output) and (owed_space or token.spaced)
            elif previous:
                is_variadic = call.macro.variadic and parameters.get(token.text) == len(parameters) - 1
                if not (is_variadic and previous[-1].text == ","):
                    left = output.pop()
                    piece = [self._paste(left, piece[0], call), *piece[1:]] if piece else [left]
                elif call.omits_variadic:  # GNU's `, ## __VA_ARGS__`
                    output.pop()
                output += piece
                previous = piece
                continue
            if piece:
                if piece[0].spaced != owed_space:
                    piece = [piece[0]._replace(spaced=owed_space), *piece[1:]]
                output += piece
                owed_space = False
                if len(output) > self._budget.left:
                    self._budget.spend(len(output), call.span)
            previous = piece
        return output

    def _operand(self, body: list[Token], index: int, call: _Call, pasted: bool) -> tuple[list[Token], int]:
        """Returns the replacement for the body's token at `index`, and the index after it."""
        token = body[index]
        index += 1
        parameters = call.macro.parameters
        if parameters is not None:
            if (position := parameters.get(token.text)) is not None:
                as_written = pasted or (index < len(body) and body[index].text in PASTE)
                return call.arguments[position] if as_written else self._argument(call, position), index
            if token.text in HASH:
                operand, index = self._operand(body, index, call, pasted=True)
                return [self._stringize(operand, token, call)], index
            if token.text == "__VA_OPT__" and call.macro.variadic:
                close = _end_of_option(body, index - 1)
                present = self._argument(call, len(parameters) - 1)
                return self._substitute(body[index + 1 : close], call) if present else [], close + 1
        return [Token(token.kind, token.text, call.span, token.written, token.spaced)], index

    def _argument(self, call: _Call, position: int) -> list[Token]:
        if position not in call.expanded:
            if self._depth >= MAX_NESTING:
                raise UnsupportedError(f"macro calls nest deeper than the limit of {MAX_NESTING}", call.span)
            self._budget.spend(len(call.arguments[position]), call.span)
            self._depth += 1
            call.expanded[position] = self.expand(call.arguments[position])
            self._depth -= 1
        return call.expanded[position]

    def _stringize(self, tokens: list[Token], operator: Token, call: _Call) -> Token:
        quoted = (TokenKind.STRING, TokenKind.CHARACTER)
        text = spell(
            [each._replace(text=escape(each.text)) if each.kind in quoted else each for each in tokens]
        )
        self._budget.spend(len(text) // 8, call.span)
        return Token(TokenKind.STRING, f'"{text}"', call.span, operator.written, operator.spaced)

    def _paste(self, left: Token, right: Token, call: _Call) -> Token:
        text = left.text + right.text
        self._budget.spend(len(text) // 8, call.span)
        kind = kind_of(text)
        if kind is None:
            raise CompileError(f"pasting '{left.text}' and '{right.text}' does not make a token", call.span)
        return Token(kind, text, call.span, left.written, left.spaced)


def _checked(call: _Call) -> _Call:
    macro, arguments = call.macro, call.arguments
    wanted = len(macro.parameters or ())
    if arguments == [[]] and wanted == macro.variadic:
        arguments.clear()
    if macro.variadic and len(arguments) == wanted - 1:
        call.omits_variadic = True
        arguments.append([])
    if len(arguments) != wanted:
        count = f"at least {wanted - 1}" if macro.variadic else wanted
        noun = "argument" if wanted == 1 else "arguments"
        message = f"macro '{macro.name}' takes {count} {noun}, not {len(arguments)}"
        raise CompileError(message, call.span)
    return call


def _end_of_option(body: list[Token], start: int) -> int:
    """Returns the index of the `)` that closes the `__VA_OPT__` at `start`."""
    depth = 0
    for index in range(start + 1, len(body)):
        text = body[index].text
        depth += (text == "(") - (text == ")")
        if text == "__VA_OPT__" or depth <= 0:
            ends = {body[min(start + 2, index)].text, body[index - 1].text}
            if text == ")" and not depth and ends.isdisjoint(PASTE):
                return index
            break
    raise CompileError("expected '__VA_OPT__(tokens)', with no '##' at either end", body[start].span)
