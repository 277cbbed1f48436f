"""Merges the host's and the device's tokens for a file that tests `__CUDA_ARCH__`.

A declaration that only one side has is kept, if that side can use it. A function whose body differs gets both
versions, as `{ BOTH_SIDES {host} {device} }`. A constructor's initialisers come before each version.
"""

from collections.abc import Iterator

from simtdbg.frontends.cuda.syntax.declaration_skeleton import DIFFERS, Item, Kind, scan_declarations
from simtdbg.frontends.cuda.syntax.token_buffer import TokenBuffer
from simtdbg.frontends.cuda.tokens import Token, TokenKind

BOTH_SIDES = "(both sides)"


def merge(host: TokenBuffer, device: TokenBuffer) -> TokenBuffer:
    if host.texts == device.texts:
        return host
    return TokenBuffer(_merge(host, 0, host.end, device, 0, device.end, ""), host.spans[host.end])


def _place(code: TokenBuffer, item: Item) -> tuple[object, ...]:
    span = code.spans[item.name_at or item.start]
    return span.file.name, span.start, *item.names[:1]


def _merge(
    host: TokenBuffer,
    start: int,
    end: int,
    device: TokenBuffer,
    other_start: int,
    other_end: int,
    class_name: str,
) -> Iterator[Token]:
    ours = list(scan_declarations(host, start, end, class_name))
    theirs = list(scan_declarations(device, other_start, other_end, class_name))
    places = [_place(device, item) for item in theirs]
    position = {place: index for index, place in reversed(list(enumerate(places)))}
    shared = {_place(host, item) for item in ours}
    # Two versions of one function, written apart, belong together.
    heads = {
        _head(device, item): item for item, place in zip(theirs, places, strict=True) if place not in shared
    }
    paired = {
        id(heads[head])
        for item in ours
        if _place(host, item) not in position and (head := _head(host, item)) in heads
    }
    done = 0
    for item in ours:
        index = position.get(_place(host, item), -1)
        if index >= done:
            for extra in theirs[done:index]:
                yield from () if id(extra) in paired else device.tokens(extra.start, extra.end)
            done = index + 1
        counterpart = theirs[index] if index >= 0 else heads.get(_head(host, item))
        if counterpart:
            yield from _merge_item(host, item, device, counterpart)
        elif item.kind is not Kind.FUNCTION or item.words & {"__device__", "__host__"} != {"__device__"}:
            yield from host.tokens(item.start, item.end)
    for extra in theirs[done:]:
        yield from () if id(extra) in paired else device.tokens(extra.start, extra.end)


def _head(code: TokenBuffer, item: Item) -> tuple[str, ...]:
    """Returns a key that identifies a declaration, wherever in the file it is written."""
    if item.kind is not Kind.FUNCTION:
        return (item.kind.name, *item.names) if item.names else tuple(code.texts[item.start : item.end])
    opener = code.find("(", item.name_at, item.end) or item.name_at
    return (str(bool(item.body)), *code.texts[item.name_at : code.after(opener)])


def _merge_item(host: TokenBuffer, item: Item, device: TokenBuffer, counterpart: Item) -> Iterator[Token]:
    if host.texts[item.start : item.end] == device.texts[counterpart.start : counterpart.end]:
        yield from host.tokens(item.start, item.end)
        return
    span = host.spans[item.name_at or item.start]
    if item.body is None or counterpart.body is None or host.texts[item.start] == "enum":
        if item.kind is not Kind.FUNCTION:
            yield Token(TokenKind.PUNCTUATION, DIFFERS, span, span, True)
        yield from device.tokens(counterpart.start, counterpart.end)
        return
    close, other_close = host.partner[item.body], device.partner[counterpart.body]
    if item.kind is Kind.FUNCTION:
        start = host.find(":", item.name_at, item.body) or item.body
        other_start = device.find(":", counterpart.name_at, counterpart.body) or counterpart.body
        yield from device.tokens(counterpart.start, other_start)
        yield from device.tokens(counterpart.body, counterpart.body + 1)
        yield Token(TokenKind.PUNCTUATION, BOTH_SIDES, span, span, True)
        yield from host.tokens(start, close + 1)
        yield from device.tokens(other_start, other_close + 1)
    else:
        yield from device.tokens(counterpart.start, counterpart.body + 1)
        name = "" if item.kind is Kind.NAMESPACE else "".join(item.names[:1])
        yield from _merge(host, item.body + 1, close, device, counterpart.body + 1, other_close, name)
    yield from host.tokens(close, item.end)
