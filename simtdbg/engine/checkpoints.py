"""Checkpoints of one machine along one timeline. Each holds the pages changed since the one before."""

import hashlib
from bisect import bisect_right
from dataclasses import dataclass
from typing import Any

import numpy as np

from simtdbg.engine.copies import Array, Copies
from simtdbg.engine.core.layout import DIRTY, HEAP, PAGE, PROBE_WARP, STATE, STATE_END, USED
from simtdbg.engine.machine import Machine


@dataclass
class _Pages:
    numbers: Array  # rising
    slots: Array

    def find(self, numbers: Array) -> tuple[Array, Array]:
        """Where each belongs among these, and whether it is there."""
        places = np.searchsorted(self.numbers, numbers)
        return places, np.append(self.numbers, -1)[places] == numbers


@dataclass(eq=False)
class Checkpoint:
    time: int
    state: bytes
    python_state: Any
    layers: list[_Pages]
    host_ran: bool = False  # since the checkpoint before

    def repeats(self, other: "Checkpoint") -> bool:
        """Whether most of its pages are in the other too, so that waiting longer between them would pay."""
        pairs = list(zip(self.layers, other.layers, strict=True))
        common = sum(theirs.find(ours.numbers)[1].sum() for ours, theirs in pairs)
        return bool(2 * common > sum(len(ours.numbers) for ours, _ in pairs))

    def holds(self, address: int) -> bool:
        """If not, its page did not change between the checkpoint before and this one."""
        return address // PAGE in self.layers[0].numbers


class _Layer:
    """The data or one of its shadows, as a row for each page of data."""

    def __init__(self, machine: Machine, start: int, row: int, flags: int) -> None:
        self._core = core = machine.core
        count = core.capacity // PAGE
        self.start, self.row_bytes = start, row
        self.rows = np.frombuffer(core.arena, np.uint64, count * row // 8, start).reshape(count, -1)
        self.flags = np.frombuffer(core.arena, np.uint8, count, flags)

    @property
    def end(self) -> int:
        """No page from here on was ever used. It is a multiple of eight."""
        return min(self._core.heap_peak // PAGE + 9 & -8, len(self.flags))

    def flagged(self, flag: int) -> Array:
        eights = np.flatnonzero(self.flags[: self.end].view(np.int64) & flag * 0x0101010101010101 != 0)
        numbers = (eights[:, None] * 8 + np.arange(8)).ravel()
        is_state = (numbers < PROBE_WARP // PAGE) | (numbers >= HEAP // PAGE)
        return numbers.compress(is_state & (self.flags[numbers] & flag != 0))


def _layers(machine: Machine) -> list[_Layer]:
    core = machine.core
    data = _Layer(machine, 0, PAGE, core.data_pages)
    if not core.checks:
        return [data]
    initialised = _Layer(machine, core.init_shadow, PAGE // 4, core.data_pages)
    return [data, initialised, _Layer(machine, core.race_shadow, 2 * PAGE, core.race_pages)]


def fingerprint(machine: Machine) -> str:
    """Equal for machines in equal states, leaving out the runtime's."""
    digest = hashlib.sha256(machine.core.arena[STATE:STATE_END])
    for layer in _layers(machine):
        numbers = layer.flagged(USED)
        rows = layer.rows[numbers]
        written = rows.any(axis=1)
        digest.update(numbers[written].tobytes() + rows[written].tobytes())
    return digest.hexdigest()


class Checkpoints:
    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        self._layers = _layers(machine)
        self._copies = Copies(machine.core)
        self.chain: list[Checkpoint] = []  # by time
        self._base: Checkpoint | None = None  # the machine differs from it only in its dirty pages

    @property
    def size(self) -> int:
        return self._copies.size + len(self.chain) * (STATE_END - STATE)

    @property
    def image_size(self) -> int:
        """Of one whole copy of the machine, which the checkpoints may need however few they are."""
        return sum(len(layer.flagged(USED)) * layer.row_bytes for layer in self._layers)

    @property
    def copies_per_page(self) -> float:
        held = sum(len(each.layers[0].numbers) for each in self.chain)
        return held / max(len(self._layers[0].flagged(USED)), 1)

    def reached(self, checkpoint: Checkpoint) -> None:
        """A replay has brought the machine to its state."""
        self._clean([layer.flagged(DIRTY) for layer in self._layers])
        self._base = checkpoint

    def take(self) -> Checkpoint:
        core = self._machine.core
        dirty = [layer.flagged(DIRTY) for layer in self._layers]
        pages = [
            _Pages(numbers, self._copies.keep(layer.start, layer.row_bytes, numbers))
            for layer, numbers in zip(self._layers, dirty, strict=True)
        ]
        self._clean(dirty)
        self._base = Checkpoint(
            core.time, core.arena[STATE:STATE_END], self._machine.save_python_state(), pages
        )
        self._base.host_ran = bool(core.host) and self._base.holds(core.host)
        self.chain.insert(bisect_right(self.chain, core.time, key=lambda each: each.time), self._base)
        return self._base

    def restore(self, target: Checkpoint) -> None:
        """Backwards or forwards."""
        assert self._base
        position = self.chain.index(target)
        first, last = sorted((position, self.chain.index(self._base)))
        dirty = [layer.flagged(DIRTY) for layer in self._layers]
        for index, layer in enumerate(self._layers):
            between = [each.layers[index].numbers for each in self.chain[first + 1 : last + 1]]
            differs = np.zeros(layer.end, bool)
            differs[np.concatenate([dirty[index], *between])] = True
            numbers = np.flatnonzero(differs)
            kept = [each.layers[index] for each in self.chain[: position + 1]]
            held = np.concatenate([each.numbers for each in kept])
            wanted, slots = differs[held], np.zeros_like(numbers)
            # Of the copies of one page, the last is assigned last.
            slots[np.searchsorted(numbers, held[wanted])] = np.concatenate([each.slots for each in kept])[
                wanted
            ]
            self._copies.fetch(layer.start, layer.row_bytes, numbers, slots)
        self._clean(dirty)
        self._machine.core.arena[STATE:STATE_END] = target.state
        self._machine.restore_python_state(target.python_state)
        self._base = target

    def drop(self, checkpoint: Checkpoint) -> None:
        """Any but the first. The next one inherits its pages."""
        position = self.chain.index(checkpoint)
        assert position > 0
        del self.chain[position]
        if position < len(self.chain):
            self.chain[position].host_ran |= checkpoint.host_ran
        for index, pages in enumerate(checkpoint.layers):
            outdated = np.ones(len(pages.numbers), bool)
            if position < len(self.chain):
                heir = self.chain[position].layers[index]
                places, outdated = heir.find(pages.numbers)
                heir.numbers = np.insert(heir.numbers, places[~outdated], pages.numbers[~outdated])
                heir.slots = np.insert(heir.slots, places[~outdated], pages.slots[~outdated])
            self._copies.release(pages.slots[outdated])
            if self._base is checkpoint:
                self._layers[index].flags[pages.numbers] |= DIRTY
        if self._base is checkpoint:
            self._base = self.chain[position - 1]

    def _clean(self, dirty: list[Array]) -> None:
        for layer, numbers in zip(self._layers, dirty, strict=True):
            layer.flags[numbers] = USED
