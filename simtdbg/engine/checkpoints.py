"""Checkpoints of one machine along one timeline. Each holds the pages changed since the one before."""

import hashlib
from bisect import bisect_right
from dataclasses import dataclass
from typing import Any

import numpy as np

from simtdbg.engine.core.layout import DIRTY, HEAP, PAGE, PROBE_WARP, STATE, STATE_END, USED
from simtdbg.engine.machine import Machine

Array = np.ndarray[Any, Any]


@dataclass
class _Pages:
    numbers: Array  # rising
    contents: Array


@dataclass(eq=False)
class Checkpoint:
    time: int
    state: bytes
    python_state: Any
    layers: list[_Pages]

    @property
    def size(self) -> int:
        return len(self.state) + sum(layer.contents.nbytes for layer in self.layers)

    def holds(self, address: int) -> bool:
        """If not, its page did not change between the checkpoint before and this one."""
        return address // PAGE in self.layers[0].numbers


class _Layer:
    """The data or one of its shadows, as a row for each page of data."""

    def __init__(self, machine: Machine, start: int, row: int, flags: int) -> None:
        self._core = core = machine.core
        count = core.capacity // PAGE
        self.rows = np.frombuffer(core.arena, np.uint8, count * row, start).reshape(count, row)
        self.flags = np.frombuffer(core.arena, np.uint8, count, flags)

    def flagged(self, flag: int) -> Array:
        numbers = np.flatnonzero(self.flags[: self._core.heap_peak // PAGE + 2] & flag)
        return numbers[(numbers < PROBE_WARP // PAGE) | (numbers >= HEAP // PAGE)]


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
        self.chain: list[Checkpoint] = []  # by time
        self._base: Checkpoint | None = None  # the machine differs from it only in its dirty pages

    @property
    def size(self) -> int:
        return sum(each.size for each in self.chain)

    def reached(self, checkpoint: Checkpoint) -> None:
        """A replay has brought the machine to its state."""
        self._clean([layer.flagged(DIRTY) for layer in self._layers])
        self._base = checkpoint

    def take(self) -> Checkpoint:
        core = self._machine.core
        dirty = [layer.flagged(DIRTY) for layer in self._layers]
        pages = [
            _Pages(numbers, layer.rows[numbers]) for layer, numbers in zip(self._layers, dirty, strict=True)
        ]
        self._clean(dirty)
        self._base = Checkpoint(
            core.time, core.arena[STATE:STATE_END], self._machine.save_python_state(), pages
        )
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
            wanted = np.unique(np.concatenate([dirty[index], *between]))
            for checkpoint in reversed(self.chain[: position + 1]):
                pages = checkpoint.layers[index]
                if len(wanted) and len(pages.numbers):
                    places = np.searchsorted(pages.numbers, wanted).clip(max=len(pages.numbers) - 1)
                    found = pages.numbers[places] == wanted
                    layer.rows[wanted[found]] = pages.contents[places[found]]
                    wanted = wanted[~found]
            layer.rows[wanted] = 0
        self._clean(dirty)
        self._machine.core.arena[STATE:STATE_END] = target.state
        self._machine.restore_python_state(target.python_state)
        self._base = target

    def drop(self, checkpoint: Checkpoint) -> None:
        """Any but the first. The next one inherits its pages."""
        position = self.chain.index(checkpoint)
        assert position > 0
        del self.chain[position]
        for index, pages in enumerate(checkpoint.layers):
            if position < len(self.chain):
                heir = self.chain[position].layers[index]
                extra = ~np.isin(pages.numbers, heir.numbers, assume_unique=True)
                if extra.any():
                    numbers = np.concatenate([heir.numbers, pages.numbers[extra]])
                    order = np.argsort(numbers)
                    heir.numbers = numbers[order]
                    heir.contents = np.concatenate([heir.contents, pages.contents[extra]])[order]
            if self._base is checkpoint:
                self._layers[index].flags[pages.numbers] |= DIRTY
        if self._base is checkpoint:
            self._base = self.chain[position - 1]

    def _clean(self, dirty: list[Array]) -> None:
        for layer, numbers in zip(self._layers, dirty, strict=True):
            layer.flags[numbers] = USED
