"""Hashes all of a machine's state, so that tests can compare two runs or two visits to one moment.

It does not trust the dirty flags that checkpoints rely on. It asks the system which pages exist.
"""

import hashlib

import numpy as np

from simtdbg.engine.checkpoints.chain import fixed_ranges
from simtdbg.engine.core.state.layout import HEAP, PAGE, POOL
from simtdbg.engine.core.state.records import Worker
from simtdbg.engine.machine import Machine
from simtdbg.pynative.subset import WORD, call_libc


def digests(machine: Machine) -> dict[str, str]:
    """Returns a hash of each part of the state: of every owner, of memory, and of its shadows."""
    worker, config = machine.worker, machine.worker.config
    heap = HEAP, config.heap_mapped
    ranges = [*fixed_ranges(worker), (POOL, config.pool_mapped), heap]
    found = {name: owner.digest() for name, owner in machine.state_owners.items()}
    found["memory"] = _hash_pages(worker, 0, ranges)
    if config.checks:
        found["written bytes"] = _hash_pages(worker, config.init_shadow, [(heap[0] // 4, heap[1] // 4)])
        found["race cells"] = _hash_pages(worker, config.race_shadow, [(2 * heap[0], 2 * heap[1])])
    return found


def _hash_pages(worker: Worker, origin: int, ranges: list[tuple[int, int]]) -> str:
    """Returns a hash of the pages that are not all zeros, in ranges that count from `origin`."""
    digest = hashlib.sha256()
    for start, end in ranges:
        resident = np.zeros((end - start) // PAGE, np.uint8)
        call_libc(None, "mincore", worker.config.base + origin + start, end - start, resident.ctypes.data)
        pages = np.frombuffer(worker.arena, np.uint64, (end - start) // WORD, origin + start)
        pages = pages.reshape(-1, PAGE // WORD)
        edges = np.flatnonzero(np.diff(resident & 1, prepend=0, append=0)).reshape(-1, 2)
        for first, last in edges.tolist():
            for number in (first + np.flatnonzero(np.bitwise_or.reduce(pages[first:last], axis=1))).tolist():
                digest.update((start + number * PAGE).to_bytes(WORD, "little"))
                digest.update(pages[number].data)
    return digest.hexdigest()
