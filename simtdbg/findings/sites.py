"""Puts threads into words, and turns instructions into the sites of a finding."""

from simtdbg.base.source import Span
from simtdbg.engine import Machine, Party, coordinates
from simtdbg.findings.model import Site
from simtdbg.ir.launches import Triple


def _spelled(linear: int, extents: Triple) -> str:
    return str(linear) if extents[1:] == (1, 1) else "({},{},{})".format(*coordinates(linear, extents))


def kernel_of(machine: Machine, party: Party) -> str | None:
    return machine.launches.requests[party.launch].kernel.function.name if party.launch >= 0 else None


def who(machine: Machine, party: Party, label: str = "") -> str:
    if party.launch < 0:
        return label or "the host"
    request = machine.launches.requests[party.launch]
    return f"thread {_spelled(party.thread, request.block)} of block {_spelled(party.block, request.grid)}"


def span_at(machine: Machine, site: int) -> Span | None:
    place = machine.linker.places.get(site)
    return place.instruction.span if place else None


def sites_of(
    machine: Machine,
    site: int,
    role: str,
    party: Party,
    time: int,
    name: str | None = None,
    caption: str = "",
) -> list[Site]:
    """Returns a list with the site of a thread's instruction, or an empty one if the
    instruction is unknown.
    """
    span = span_at(machine, site)
    if span is None:
        return []
    if party.launch < 0:
        return [Site(span, role, name, caption=caption, party=party, time=time)]
    request = machine.launches.requests[party.launch]
    block, thread = coordinates(party.block, request.grid), coordinates(party.thread, request.block)
    return [Site(span, role, name, block, thread, caption, party, time)]


def places_of(span: Span | None, role: str, caption: str, name: str | None = None) -> list[Site]:
    """Returns a list with a site that has no thread, or an empty one if the span is not in the
    user's source.
    """
    return [Site(span, role, name, caption=caption)] if span and not span.file.library else []
