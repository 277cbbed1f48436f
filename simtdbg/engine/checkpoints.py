"""Checkpoints of one machine along one timeline. Each holds the pages changed since the one before."""

import hashlib
from bisect import bisect_right
from dataclasses import dataclass
from typing import Any

import numpy as np

from simtdbg.engine.copies import Array, Copies
from simtdbg.engine.core.layout import (
    DATA_PAGES,
    DIRTY,
    PAGE,
    POOL,
    PROBE_WARP,
    RACE_PAGES,
    STATE,
    STATE_END,
    USED,
)
from simtdbg.engine.core.records import Core
from simtdbg.engine.machine import Machine


@dataclass
class _Pages:
    numbers: Array  # rising
    slots: Array

    def inherit(self, earlier: "_Pages") -> Array:
        """Takes over the pages that it lacks, and gives the slots of the others."""
        numbers = np.concatenate([self.numbers, earlier.numbers])
        order = np.argsort(numbers, kind="stable")  # it merges the two runs
        numbers, slots = numbers[order], np.concatenate([self.slots, earlier.slots])[order]
        is_first = np.diff(numbers, prepend=-1) != 0
        self.numbers, self.slots = numbers[is_first], slots[is_first]
        outdated: Array = slots[~is_first]
        return outdated


def _latest_slots(history: list[_Pages], wanted: Array) -> Array:
    """For each page at which `wanted` is true, its last copy; or 0, if it has none."""
    held = np.concatenate([each.numbers for each in history])
    copies = np.concatenate([each.slots for each in history])
    numbers, chosen = np.flatnonzero(wanted), wanted[held]
    slots = np.zeros_like(numbers)
    slots[np.searchsorted(numbers, held[chosen])] = copies[chosen]  # of repeated places, the last is kept
    return slots


@dataclass(eq=False)
class Checkpoint:
    time: int
    state: bytes
    python_state: Any
    layers: list[_Pages]
    host_ran: bool = False  # since the checkpoint before

    def holds(self, address: int) -> bool:
        """If not, its page did not change between the checkpoint before and this one."""
        return address // PAGE in self.layers[0].numbers


class _Layer:
    """The data or one of its shadows, as a row for each page of data."""

    def __init__(self, core: Core, copies: Copies, start: int, row: int, flags: int) -> None:
        self._core, self._copies, self._flags_at = core, copies, flags
        self.start, self.row_bytes = start, row

    @property
    def flags(self) -> Array:
        return np.frombuffer(self._core.arena, np.uint8, self.end, self._flags_at)

    def read(self, numbers: Array) -> Array:
        """Returns a copy of these pages' rows."""
        words = np.frombuffer(self._core.arena, np.uint64, self.end * self.row_bytes // 8, self.start)
        rows: Array = words.reshape(self.end, -1)[numbers]
        return rows

    @property
    def end(self) -> int:
        """No page from here on was ever used."""
        return self._core.heap_peak // PAGE + 2

    def flagged(self, flag: int) -> Array:
        state = [range(PROBE_WARP // PAGE), range(POOL // PAGE, self.end)]
        return self._copies.flagged(self._flags_at, flag, state)


def _layers(core: Core, copies: Copies) -> list[_Layer]:
    layers = [(0, PAGE, DATA_PAGES)]
    if core.checks:
        layers += [
            (core.init_shadow, PAGE // 4, DATA_PAGES),
            (core.race_shadow, 2 * PAGE, RACE_PAGES),
        ]
    return [_Layer(core, copies, *each) for each in layers]


def fingerprint(machine: Machine) -> str:
    """Equal for machines in equal states, leaving out the runtime's."""
    digest = hashlib.sha256(machine.core.arena[STATE:STATE_END])
    for layer in _layers(machine.core, Copies(machine.core)):
        numbers = layer.flagged(USED)
        rows = layer.read(numbers)
        written = rows.any(axis=1)
        digest.update(numbers[written].tobytes() + rows[written].tobytes())
    return digest.hexdigest()


class Checkpoints:
    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        self._copies = Copies(machine.core)
        self._layers = _layers(machine.core, self._copies)
        self.chain: list[Checkpoint] = []  # by time
        self._base: Checkpoint | None = None  # the machine differs from it only in its dirty pages
        self._taken: tuple[Array, Array] = (np.empty(0, np.int64),) * 2  # the pages of the last two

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

    @property
    def are_repeating(self) -> bool:
        """Whether the last one taken mostly has pages of the one before, so that waiting would pay."""
        before, last = self._taken
        return 2 * len(np.intersect1d(before, last, assume_unique=True)) > len(last)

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
        self._taken = self._taken[1], np.concatenate([dirty[0], -dirty[-1]])  # race pages apart from data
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
            slots = _latest_slots([each.layers[index] for each in self.chain[: position + 1]], differs)
            self._copies.fetch(layer.start, layer.row_bytes, np.flatnonzero(differs), slots)
        self._clean(dirty)
        self._machine.core.buffer[STATE:STATE_END] = target.state
        self._machine.restore_python_state(target.python_state)
        self._base = target

    def drop(self, checkpoint: Checkpoint) -> None:
        """Any but the first. The next one inherits its pages."""
        position = self.chain.index(checkpoint)
        assert position > 0
        del self.chain[position]
        heir = self.chain[position] if position < len(self.chain) else None
        if heir:
            heir.host_ran |= checkpoint.host_ran
        for index, pages in enumerate(checkpoint.layers):
            self._copies.release(heir.layers[index].inherit(pages) if heir else pages.slots)
            if self._base is checkpoint:
                self._layers[index].flags[pages.numbers] |= DIRTY
        if self._base is checkpoint:
            self._base = self.chain[position - 1]

    def _clean(self, dirty: list[Array]) -> None:
        for layer, numbers in zip(self._layers, dirty, strict=True):
            layer.flags[numbers] = USED
