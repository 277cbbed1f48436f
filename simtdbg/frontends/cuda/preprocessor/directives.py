"""The preprocessor's main loop: reads files, executes directives, and passes other text to the expander."""

import re
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from simtdbg.base.errors import CompileError, UnsupportedError
from simtdbg.base.inputs import DISK, InputFiles
from simtdbg.base.source import SourceFile, Span
from simtdbg.frontends.cuda import attributes, derived
from simtdbg.frontends.cuda.preprocessor.conditions import holds
from simtdbg.frontends.cuda.preprocessor.expander import Expander
from simtdbg.frontends.cuda.preprocessor.headers import Confinement, HeaderName, Headers
from simtdbg.frontends.cuda.preprocessor.lexer import Section, escape, spell, split_sections, tokenize
from simtdbg.frontends.cuda.preprocessor.limits import MAX_INCLUDE_DEPTH, Budget
from simtdbg.frontends.cuda.preprocessor.macros import Macro, MacroTable, parse_definition
from simtdbg.frontends.cuda.tokens import OPENMP_END, OPENMP_START, Token, TokenKind, is_c
from simtdbg.ir.debug_info import Macros

PREDEFINED_HEADER = "simt_predefined.h"

_DIGRAPHS = {"<:": "[", ":>": "]", "<%": "{", "%>": "}", "%:": "#", "%:%:": "##"}
_OPERATOR_WORDS = {
    "and": "&&",
    "or": "||",
    "not": "!",
    "xor": "^",
    "bitand": "&",
    "bitor": "|",
    "compl": "~",
    "and_eq": "&=",
    "or_eq": "|=",
    "xor_eq": "^=",
    "not_eq": "!=",
}
_INCLUDE_COST = 20  # finding a file takes about as long as making this many tokens


@dataclass(slots=True)
class _Conditional:
    opened: Span
    active: bool
    settled: bool  # no later branch may be taken
    saw_else: bool = False


@dataclass(slots=True)
class _Reading:
    """A file on the include stack, and how far it has been read."""

    file: SourceFile
    sections: Iterator[Section]
    presumed_name: str  # `#line` changes these two
    line_shift: int = 0
    conditionals: list[_Conditional] = field(default_factory=list)

    @property
    def active(self) -> bool:
        return not self.conditionals or self.conditionals[-1].active


class Preprocessor:
    """Preprocesses one file.

    It applies `system_dir`'s simt_predefined.h, then `defines`, then `undefines`.
    """

    def __init__(
        self,
        include_dirs: Sequence[Path],
        defines: Mapping[str, str],
        undefines: Sequence[str],
        *,
        system_dir: Path,
        confinement: Confinement | None = None,
        before_open: Callable[[str], object] | None = None,
        files: InputFiles = DISK,
    ) -> None:
        self.files: list[SourceFile] = []
        self.system_headers: set[str] = set()
        self.missing_headers: list[tuple[str, Span]] = []
        self._headers = Headers(include_dirs, system_dir, confinement, before_open, files)
        self._macros = MacroTable()
        self._sections: dict[SourceFile, list[Section]] = {}
        self._once: set[str] = set()
        self._open: list[_Reading] = []
        self._budget = Budget()
        self._spellings = _DIGRAPHS | _OPERATOR_WORDS
        self._counter = 0
        self.has_openmp = False  # whether it has passed on a directive of OpenMP
        self._rare: dict[str, str] = {}  # the predefined macros that no file has mentioned yet
        self._define_builtins()
        if (system_dir / PREDEFINED_HEADER).is_file():
            self.run(self._headers.read(system_dir / PREDEFINED_HEADER, None))
        for name, value in defines.items():
            option = SourceFile("<command line>", f"#define {name} {value}")
            self._obey(tokenize(option))
        for name in undefines:
            self._macros.set(name, None)
        rare = derived.rare_macros("c++" if "__cplusplus" in self.macros else "c")
        in_cuda = "__CUDACC__" in self.macros
        self._rare = {
            name: text
            for name, text in rare.items()
            if name not in defines and name not in undefines and (in_cuda or not name.startswith("__NVCC"))
        }
        self._define_rare(" ".join(defines.values()))

    @property
    def macros(self) -> Mapping[str, Macro]:
        return self._macros.current

    @property
    def standard(self) -> int:
        """The year of the version of C++ that `__cplusplus` names."""
        macro = self.macros.get("__cplusplus")
        year = macro.body[0].text[:4] if macro and macro.body else ""
        return int(year) if year.isdecimal() else 2017

    def _define_rare(self, text: str) -> None:
        """Defines the predefined macros that a text mentions. All of them would slow every start."""
        for name in re.findall(r"\b_\w+", text) if self._rare else ():
            if definition := self._rare.pop(name, None):
                self._obey(tokenize(SourceFile("<built-in>", f"#define {definition}", library=True)))
                self._define_rare(definition)

    def run(self, file: SourceFile, preincludes: Sequence[str] = ()) -> list[Token]:
        """Returns the tokens of a file and all that it includes. Its macros stay defined afterwards."""
        self._budget = Budget()
        self._spellings = _DIGRAPHS if file.is_c else _DIGRAPHS | _OPERATOR_WORDS
        self._open = []
        self._enter(file)
        if preincludes:
            lines = "".join(f'#include "{name}"\n' for name in preincludes)
            self._enter(SourceFile("<command line>", lines, included_from_c=file.is_c))
            self.files.pop()
        expander = Expander(self._macros.current, self._budget)
        output: list[Token] = []
        while text := self._next_text():
            output += expander.expand(text, self._next_text)
        return self._finish(output)

    def expand(self, file: SourceFile, at: Span | None = None) -> list[Token]:
        """Expands text that has no directives, with the macros that were defined at `at`.

        No state changes.
        """
        macros = dict(self._macros.current) if at is None else self._macros.at(at)
        for stateful in ("__COUNTER__", "_Pragma"):
            macros.pop(stateful, None)
        return self._finish(Expander(macros, Budget()).expand(tokenize(file)))

    def macro_history(self) -> Macros:
        return self._macros.history()

    def tested(self, name: str) -> bool:
        """Tells whether any of the user's files mentions the name, or <nv/target> does for them."""
        own = (file for file in self.files if not file.library or file.name.endswith("/nv/target"))
        users = (file for file in own if name in file.text)
        return any(token.text == name for file in users for _, part in self._sections[file] for token in part)

    def _finish(self, tokens: list[Token]) -> list[Token]:
        """Replaces digraphs and words such as `and` by their operators, and rejects stray characters."""
        for index, token in enumerate(tokens):
            if token.text in self._spellings:
                tokens[index] = token._replace(kind=TokenKind.PUNCTUATION, text=self._spellings[token.text])
            elif token.kind is TokenKind.STRAY:
                raise CompileError(_describe_stray(token.text[0]), token.span)
        return tokens

    def _enter(self, file: SourceFile) -> None:
        if file not in self._sections:
            self._sections[file] = split_sections(file)
            self.files.append(file)
            self._define_rare(file.text)
        self._open.append(_Reading(file, iter(self._sections[file]), file.name))

    def _next_text(self) -> list[Token]:
        """Executes directives up to the next active text, and returns its tokens. Returns none at the end."""
        while self._open:
            reading = self._open[-1]
            section = next(reading.sections, None)
            if section is None:
                if reading.conditionals:
                    raise CompileError("this conditional has no '#endif'", reading.conditionals[-1].opened)
                self._open.pop()
                continue
            is_directive, tokens = section
            if reading.active:
                self._budget.spend(len(tokens) if len(self._open) > 1 else 0, tokens[0].span)
            if not is_directive:
                if reading.active:
                    self._macros.note_text(tokens[0].span.to(tokens[-1].span))
                    return tokens
            elif len(tokens) > 1 and not self._branch(reading, tokens) and reading.active:
                if produced := self._obey(tokens):
                    return produced
        return []

    def _branch(self, reading: _Reading, tokens: list[Token]) -> bool:
        """Executes a conditional directive. Returns False if this is some other directive."""
        word, span = tokens[1].text, tokens[0].span.to(tokens[1].span)
        if word in ("if", "ifdef", "ifndef"):
            taken = reading.active and self._test(word, tokens[2:], span)
            reading.conditionals.append(_Conditional(span, taken, settled=taken or not reading.active))
            return True
        if word not in ("elif", "elifdef", "elifndef", "else", "endif"):
            return False
        if not reading.conditionals:
            raise CompileError(f"'#{word}' has no '#if'", span)
        conditional = reading.conditionals[-1]
        if word == "endif":
            reading.conditionals.pop()
            return True
        if conditional.saw_else:
            raise CompileError(f"'#{word}' cannot follow '#else'", span)
        conditional.saw_else = word == "else"
        conditional.active = not conditional.settled and (
            word == "else" or self._test(word, tokens[2:], span)
        )
        conditional.settled |= conditional.active
        return True

    def _test(self, word: str, rest: list[Token], span: Span) -> bool:
        if word.endswith("def"):
            return (_macro_name(rest, span).text in self._macros.current) != word.endswith("ndef")
        return holds(self._finish(self._expanded(rest, in_condition=True)), span)

    def _expanded(self, tokens: list[Token], in_condition: bool = False) -> list[Token]:
        macros = self._macros.current
        return Expander(macros, self._budget, in_condition).expand(tokens)

    def _obey(self, tokens: list[Token]) -> list[Token]:
        """Executes any directive but a conditional, and returns the tokens that it leaves for the parser."""
        word, rest, span = tokens[1], tokens[2:], tokens[0].span.to(tokens[1].span)
        match word.text:
            case "define":
                name = _macro_name(rest, span)
                self._macros.set(name.text, parse_definition(name, rest[1:]))
            case "undef":
                self._macros.set(_macro_name(rest, span).text, None)
            case "include":
                self._include(self._header_name(rest, span))
            case "pragma":
                return self._pragma(rest)
            case "error" if self.missing_headers:  # it may have tested for one of that header's macros
                problem = f"#error {spell(rest)}, perhaps as simtdbg lacks <{self.missing_headers[0][0]}>"
                raise UnsupportedError(problem, span)
            case "error":
                raise CompileError(f"#error {spell(rest)}", span)
            case "line":
                self._set_line(self._expanded(rest), span)
            case _ if word.kind is TokenKind.NUMBER:
                self._set_line(tokens[1:], span)
            case "warning" | "ident" | "sccs":
                pass
            case "include_next" | "import" | "assert" | "unassert" | "embed":
                raise UnsupportedError(f"the directive '#{word.text}'", span)
            case _:
                raise CompileError(f"'#{word.text}' is not a directive", span)
        return []

    def _header_name(self, tokens: list[Token], span: Span) -> HeaderName:
        header = HeaderName.parse(tokens) or HeaderName.parse(self._expanded(tokens))
        if header is None:
            raise CompileError('expected "FILE" or <FILE>', span)
        return header

    def _include(self, header: HeaderName) -> None:
        path = self._headers.find(header, self._open[-1].file)
        if path is None:
            self._headers.reject_if_outside(header, self._open[-1].file)
            if similar := self._headers.find_ignoring_case(header, self._open[-1].file):
                problem = f"cannot find the file '{header.name}'; did you mean '{similar}'?"
                raise CompileError(f"{problem} Letter case counts on Linux", header.span)
            if not header.may_be_missing:
                raise CompileError(
                    f"cannot find the file '{header.name}'; add its folder with -I", header.span
                )
            if meant := self._headers.find_misspelled(header):
                problem = f"cannot find the file '{header.name}'; did you mean <{meant}>?"
                raise CompileError(f"{problem} If it is your own, add its folder with -I", header.span)
            self.missing_headers.append((header.name, header.span))
            return
        file = self._headers.read(path, header.span, is_c(header.span))
        if file.library:
            if header.name in self.system_headers and header.name not in ("assert.h", "cassert"):
                return  # as in C, assert.h is read again each time, to follow NDEBUG
            self.system_headers.add(header.name)
        if self._once and self._headers.identity(path) in self._once:
            return
        if len(self._open) > MAX_INCLUDE_DEPTH:
            raise UnsupportedError(f"includes nest deeper than the limit of {MAX_INCLUDE_DEPTH}", header.span)
        self._enter(file)
        self._budget.spend(_INCLUDE_COST + len(self._sections[file]), header.span)

    def _pragma(self, tokens: list[Token]) -> list[Token]:
        match [token.text for token in tokens]:
            case ["once"] if self._open:
                self._once.add(self._headers.identity(Path(self._open[-1].file.name)))
            case ["push_macro", "(", name, ")"]:
                self._macros.push(name.strip('"'))
            case ["pop_macro", "(", name, ")"]:
                self._macros.pop(name.strip('"'))
            case ["pack", "(", *_, ")"]:
                return [tokens[0]._replace(text="__simt_pack"), *tokens[1:]]
            case ["omp", _, *_] if "_OPENMP" in self.macros:
                self.has_openmp = True
                return [
                    tokens[0]._replace(text=OPENMP_START),
                    *tokens[1:],
                    tokens[0]._replace(text=OPENMP_END),
                ]
            case ["GCC", "error", message]:
                raise CompileError(f"#pragma GCC error {message}", tokens[0].span)
            case ["GCC", "optimize", *words] if attributes.changes_arithmetic(words):
                raise UnsupportedError("'#pragma GCC optimize' with inexact arithmetic", tokens[0].span)
            case ["weak" | "redefine_extname" | "scalar_storage_order" as word, *_]:
                raise UnsupportedError(f"'#pragma {word}'", tokens[0].span)
        return []

    def _set_line(self, tokens: list[Token], span: Span) -> None:
        """Executes `#line`. Only `__LINE__` and `__FILE__` change, since the debugger shows the real file."""
        if not tokens or not re.fullmatch("[0-9]{1,10}", tokens[0].text):
            raise CompileError("expected a line number", span)
        reading = self._open[-1]
        reading.line_shift = int(tokens[0].text) - span.line - 1
        if len(tokens) > 1 and tokens[1].kind is TokenKind.STRING:
            reading.presumed_name = _unquote(tokens[1].text)

    def _define_builtins(self) -> None:
        now = time.localtime()
        values: dict[str, Callable[[Span], int | str]] = {
            "__LINE__": lambda span: span.line + (self._open[-1].line_shift if self._open else 0),
            "__FILE__": lambda span: self._open[-1].presumed_name if self._open else span.file.name,
            "__FILE_NAME__": lambda span: Path(span.file.name).name,
            "__COUNTER__": lambda _: self._count(),
            "__DATE__": lambda _: time.strftime(f"%b {now.tm_mday:2} %Y", now),
            "__TIME__": lambda _: time.strftime("%H:%M:%S", now),
            "__TIMESTAMP__": lambda _: time.asctime(now),
            "__INCLUDE_LEVEL__": lambda _: max(len(self._open) - 1, 0),
        }
        for name, value in values.items():
            self._macros.set(name, _value_macro(name, value))
        operators: dict[str, Callable[[Token, list[Token]], list[Token]]] = {
            "_Pragma": self._pragma_operator,
            "__has_include": self._has_include,
            "__has_builtin": lambda name, _: [_literal(0, name)],
            "__has_attribute": _has_attribute,
            "__has_cpp_attribute": _has_attribute,
        }
        for name, compute in operators.items():
            self._macros.set(name, Macro(name, parameters={"operand": 0}, variadic=True, compute=compute))

    def _count(self) -> int:
        self._counter += 1
        return self._counter - 1

    def _operand(self, name: Token, tokens: list[Token]) -> list[Token]:
        """Expands a built-in operator's operand.

        Such operators are disabled meanwhile, so they cannot nest.
        """
        macros = self._macros.current
        plain = {text: macro for text, macro in macros.items() if not (macro.compute and macro.parameters)}
        self._budget.spend(len(macros) // 16, name.span)
        return Expander(plain, self._budget).expand(tokens)

    def _has_include(self, name: Token, operand: list[Token]) -> list[Token]:
        header = HeaderName.parse(operand) or HeaderName.parse(self._operand(name, operand))
        if header is None:
            raise CompileError('expected "FILE" or <FILE>', name.span)
        return [_literal(int(self._headers.find(header, name.span.file) is not None), name)]

    def _pragma_operator(self, name: Token, operand: list[Token]) -> list[Token]:
        match self._operand(name, operand):
            case [Token(TokenKind.STRING, text)]:
                tokens = tokenize(SourceFile("<_Pragma>", _unquote(text)))
                return self._pragma([token._replace(span=name.span) for token in tokens])
        raise CompileError("'_Pragma' takes one string", name.span)


def _has_attribute(name: Token, operand: list[Token]) -> list[Token]:
    return [_literal(int(bool(operand) and attributes.is_available(operand[-1].text)), name)]


def _value_macro(name: str, value: Callable[[Span], int | str]) -> Macro:
    return Macro(name, compute=lambda token, _: [_literal(value(token.span), token)])


def _literal(value: int | str, at: Token) -> Token:
    if isinstance(value, str):
        return Token(TokenKind.STRING, f'"{escape(value)}"', at.span, at.written, False)
    return Token(TokenKind.NUMBER, str(value), at.span, at.written, False)


def _unquote(literal: str) -> str:
    return re.sub(r'\\(["\\])', r"\1", literal[literal.index('"') + 1 : -1])


def _macro_name(rest: list[Token], directive: Span) -> Token:
    if not rest or rest[0].kind is not TokenKind.NAME or rest[0].text == "defined":
        raise CompileError("expected the name of a macro", rest[0].span if rest else directive)
    return rest[0]


def _describe_stray(character: str) -> str:
    if character in "\"'":
        return f"the closing {character} is missing"
    if "\udc80" <= character <= "\udcff":
        return f"stray byte 0x{ord(character) & 0xFF:02x}, which is not UTF-8"
    return f"stray '{character}' (U+{ord(character):04X}) in the program"
