"""Finds where each declaration of a namespace or class ends, and which names it declares.

This skeleton parse needs no name lookup, so the full reading of a declaration can wait until one of its names
is looked up.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum, auto

from simtdbg.base.errors import UnsupportedError
from simtdbg.frontends.cuda.syntax.token_buffer import (
    ATTRIBUTES,
    CASTS,
    CLASS_KEYS,
    MAX_NESTING,
    TYPE_OPERATORS,
    TokenBuffer,
)
from simtdbg.frontends.cuda.tokens import TokenKind

CONSTRUCTOR, DESTRUCTOR, CONVERSION = "(constructor)", "(destructor)", "(conversion)"
DIFFERS = "(differs)"  # a marker token before a declaration that differs between host and device
ACCESS_WORDS = ("public", "protected", "private")

_ENDS = frozenset({";", ")", "]", "}", ""})


_SELECTORS = ("::", ".", "->", "template", "struct", "class")


class Kind(Enum):
    NAMESPACE = auto()
    LINKAGE = auto()  # `extern "C" { ... }`
    ACCESS = auto()
    USING = auto()  # a directive or a using-declaration
    ALIAS = auto()
    ASSERTION = auto()
    TYPE = auto()  # a class or enumeration, with no declarator
    FUNCTION = auto()  # or a variable with arguments in parentheses
    OBJECT = auto()  # variables, fields and typedefs


@dataclass(slots=True)
class Item:
    """The skeleton of one declaration. Its numbers are token positions."""

    start: int
    end: int = 0
    kind: Kind = Kind.OBJECT
    names: list[str] = field(default_factory=list)
    words: set[str] = field(default_factory=set)  # its keywords outside brackets
    name_at: int = 0  # the position of the first declared name, past its qualifiers
    qualifiers: list[int] = field(default_factory=list)  # where each of that name's qualifiers is
    body: int | None = None  # its opening brace


def scan_declarations(code: TokenBuffer, start: int, end: int, class_name: str = "") -> Iterator[Item]:
    """Yields the skeleton of each declaration in a range of tokens."""
    while start < end:
        if code.texts[start] == ";":
            start += 1
        else:
            item = scan_declaration(code, start, class_name)
            yield item
            start = max(item.end, start + 1)


def scan_declaration(code: TokenBuffer, start: int, class_name: str = "") -> Item:
    texts, item, at = code.texts, Item(start), start
    at += texts[at] == DIFFERS
    while texts[at] == "template" and texts[at + 1] == "<":
        item.words.add("template")
        at = skip_angles(code, at + 1) or at + 2
    first = texts[at]
    if first in ACCESS_WORDS:
        item.kind, item.end = Kind.ACCESS, at + 2
    elif first == "extern" and code.kinds[at + 1] is TokenKind.STRING and texts[at + 2] == "{":
        item.kind, item.body, item.end = Kind.LINKAGE, at + 2, code.after(at + 2)
    elif first == "namespace" or (first == "inline" and texts[at + 1] == "namespace"):
        _namespace(code, at, item)
    elif first in ("using", "static_assert"):
        item.end = _to_semicolon(code, at) + 1
        if first == "static_assert":
            item.kind = Kind.ASSERTION
        elif code.is_name[at + 1] and texts[skip_attributes(code, at + 2)] == "=":
            item.kind, item.names, item.name_at = Kind.ALIAS, [texts[at + 1]], at + 1
        else:
            item.kind, operator = Kind.USING, code.find("operator", at, item.end)
            if texts[at + 1] != "namespace":
                others = [texts[end - 1] for end in _element_ends(code, at)]
                item.names = [operator_name(code, operator)[0]] if operator else others
    else:
        _Scanner(code, item, class_name).scan(at)
    return item


def _namespace(code: TokenBuffer, at: int, item: Item) -> None:
    while code.texts[at] not in _ENDS and code.texts[at] not in ("{", "="):
        if code.is_name[at]:
            item.names.append(code.texts[at])
        at = code.after(at)
    if code.texts[at] == "{":
        item.kind, item.body, item.end = Kind.NAMESPACE, at, code.after(at)
    else:
        item.kind, item.end = Kind.ALIAS, _to_semicolon(code, at) + 1


def _element_ends(code: TokenBuffer, at: int) -> Iterator[int]:
    while True:
        yield (at := skip_element(code, at))
        if code.texts[at] != ",":
            return
        at += 1


def _to_semicolon(code: TokenBuffer, at: int) -> int:
    while code.texts[at] not in _ENDS:
        at = code.after(at)
    return at


def skip_attributes(code: TokenBuffer, at: int) -> int:
    while True:
        if code.texts[at] in ATTRIBUTES:
            at = code.after(at + 1)
        elif code.texts[at] == "[" == code.texts[at + 1]:
            at = code.after(at)
        else:
            return at


def operator_name(code: TokenBuffer, at: int) -> tuple[str, int]:
    """Returns the name that starts at `operator`, and its end. A conversion's name ends before its type."""
    texts, symbol = code.texts, code.texts[at + 1]
    if symbol in ("new", "delete"):
        if texts[at + 2] == "[" and texts[at + 3] == "]":
            return f"operator {symbol}[]", at + 4
        return f"operator {symbol}", at + 2
    if symbol in ("(", "[") or at + 1 in code.glued:
        return f"operator{symbol}{texts[at + 2]}", at + 3
    if code.kinds[at + 1] is TokenKind.STRING:
        return (f'operator""{texts[at + 2]}', at + 3) if symbol == '""' else (f"operator{symbol}", at + 2)
    if code.kinds[at + 1] is TokenKind.NAME or symbol == "::":
        return CONVERSION, at + 1
    return f"operator{symbol}", at + 2


def may_open_angles(code: TokenBuffer, at: int) -> bool:
    """Guesses, without lookup, whether this `<` opens template arguments rather than compares."""
    before = code.texts[at - 1]
    if not code.is_name[at - 1]:
        return before in CASTS or before == "template"
    return before != "value" and (before not in code.integer_parameters or code.texts[at - 2] in _SELECTORS)


def skip_angles(code: TokenBuffer, start: int) -> int | None:
    """Returns the position past the `>` that closes this `<`, or None.

    An inner `<` is taken for a comparison if the brackets balance in no other way.
    """
    inner: list[int] = []
    end = _balance_angles(code, start, None, inner)
    for comparison in reversed(inner[:8] if end is None else []):
        if end := _balance_angles(code, start, comparison, []):
            break
    return end


def _balance_angles(code: TokenBuffer, start: int, comparison: int | None, inner: list[int]) -> int | None:
    texts, depth, at = code.texts, 1, start + 1
    while (text := texts[at]) not in _ENDS:
        if text == ">":
            depth -= 1
            if not depth:
                return at + 1
        elif text == "<":
            if at != comparison and may_open_angles(code, at):
                depth += 1
                inner.append(at)
                if depth > MAX_NESTING:
                    raise UnsupportedError(f"angle brackets nest deeper than {MAX_NESTING}", code.spans[at])
        elif text == "{" and (texts[at - 1] == ")" or texts[at + 1] != "}"):
            return None
        at = code.after(at)
    return None


def skip_element(code: TokenBuffer, at: int, in_angles: bool = False) -> int:
    """Returns the end of one element of a comma-separated list."""
    texts = code.texts
    while (text := texts[at]) not in _ENDS and text != "," and not (in_angles and text == ">"):
        end = skip_angles(code, at) if text == "<" and may_open_angles(code, at) else None
        # No operand can follow a list of template arguments, so `a < b, c > 0` is two comparisons.
        # Nor can an `=` stand in one, so `p = a < b, q = c > d` is two too.
        is_list = end and code.kinds[end] is not TokenKind.NUMBER and not code.find("=", at, end)
        at = end if end and is_list else code.after(at)
    return at


class _Scanner:
    """Scans specifiers and declarators. A declarator's name is the last name before its punctuation."""

    def __init__(self, code: TokenBuffer, item: Item, class_name: str) -> None:
        self.code, self.item, self.class_name = code, item, class_name
        self.name, self.name_at = "", 0
        self.qualifiers: list[int] = []
        self.declarators = 0

    def scan(self, at: int) -> None:
        code, texts, item = self.code, self.code.texts, self.item
        while (text := texts[at := skip_attributes(code, at)]) not in _ENDS:
            if code.is_name[at] or text in ("operator", "~"):
                at = self._name(at)
            elif text in CLASS_KEYS:
                at = self._class(at)
            elif text in TYPE_OPERATORS:
                at = code.after(at + 1)
            elif text == "(":
                at = self._parentheses(at)
                if item.end:
                    return
            elif text == "[" and "auto" in item.words and not self.name:  # a structured binding
                item.names += [texts[end - 1] for end in _element_ends(code, at + 1)]
                item.name_at, at = at + 1, code.after(at)
            elif text in ("=", ":", "{", "[", ","):
                self._declare(Kind.OBJECT)
                at = skip_element(code, at)
                at += texts[at] == ","
            else:
                item.words.add(text)
                at += 1
        self._declare(Kind.OBJECT)
        item.end = at + (text == ";")

    def _declare(self, kind: Kind) -> None:
        if not self.name:
            return
        if not self.declarators:
            self.item.kind, self.item.name_at, self.item.qualifiers = kind, self.name_at, self.qualifiers
        elif kind is not self.item.kind:
            self.item.kind = Kind.OBJECT
        self.declarators += 1
        self.item.names.append(self.name)
        self.name = ""

    def _name(self, at: int) -> int:
        code, texts = self.code, self.code.texts
        self.qualifiers = []
        while True:
            self.name, self.name_at, end = texts[at], at, at + 1
            if self.name == "operator":
                self.name, end = operator_name(code, at)
                while self.name == CONVERSION and texts[end] != "(" and texts[end] not in _ENDS:
                    end += 1
            elif self.name == "~":
                self.name, end = DESTRUCTOR, at + 2
            if texts[end] == "<":
                end = skip_angles(code, end) or end + 1
            if texts[end] != "::" or texts[end + 1] in _ENDS:
                return end
            self.qualifiers.append(at)
            at = end + 1 + (texts[end + 1] == "template")

    def _class(self, at: int) -> int:
        code, texts, item = self.code, self.code.texts, self.item
        is_enum = texts[at] == "enum"
        scoped = is_enum and texts[at + 1] in ("class", "struct")
        at = skip_attributes(code, at + 1 + scoped)
        if code.is_name[at]:
            at = self._name(at)
        at += texts[at] == "final"
        if texts[at] in (":", "{", ";"):
            item.kind, item.name_at, item.qualifiers = Kind.TYPE, self.name_at, self.qualifiers
            item.names += [self.name] if self.name else []
            while texts[at] != "{" and texts[at] not in _ENDS:
                at = (texts[at] == "<" and skip_angles(code, at)) or code.after(at)
        self.name = ""
        if texts[at] != "{":
            return at
        item.body, end = at, code.partner[at]
        while is_enum and not scoped and at + 1 < end:
            item.names.append(texts[at + 1])
            at = skip_element(code, at + 1)
        return end + 1

    def _parentheses(self, at: int) -> int:
        code, texts = self.code, self.code.texts
        close = code.partner[at]
        to_member = texts[at + 2] == "::" and texts[at + 3] == "*"
        wrapped = close == at + 2 and texts[close + 1] == "(" and code.is_name[at + 1]
        pointer = texts[at + 1] in ("*", "&", "&&") and (not self.name or texts[close + 1] in ("(", "["))
        if not (pointer or to_member or wrapped):
            owner = texts[self.qualifiers[-1]] if self.qualifiers else self.class_name
            if owner and self.name == owner:
                self.name = CONSTRUCTOR
            self._declare(Kind.FUNCTION)
            return self._function_rest(close + 1)
        inner = next((i for i in range(at, close) if code.is_name[i] and texts[i + 1] != "::"), None)
        if inner is not None:
            self.name, self.name_at, self.qualifiers = texts[inner], inner, []
            self._declare(Kind.FUNCTION if wrapped or texts[inner + 1] == "(" else Kind.OBJECT)
        return self._function_rest(close + 1)

    def _function_rest(self, at: int) -> int:
        code, texts = self.code, self.code.texts
        initializers = False
        while (text := texts[at]) not in _ENDS:
            if text == "=":
                return skip_element(code, at)
            if text == "," and not initializers:
                return at
            if text == "{" and not (initializers and (code.is_name[at - 1] or texts[at - 1] == ">")):
                self.item.body, end = at, code.after(at)
                while texts[end] == "catch":
                    end = code.after(code.after(end + 1))
                self.item.end = end
                return end
            initializers |= text == ":"
            at = (text == "<" and skip_angles(code, at)) or code.after(at)
        return at
