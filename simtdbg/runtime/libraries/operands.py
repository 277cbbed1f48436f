"""Reads and writes the arrays of a library call that is running in its stream, under all the checks."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import as_strided

from simtdbg.engine import Accessor, FaultKind
from simtdbg.ir.values import Space
from simtdbg.runtime.calls import Context
from simtdbg.runtime.libraries.arrays import Array, Operation, Runs, Type, Values


class Constant(NamedTuple):
    """A factor whose value was known when the call was made."""

    real: float
    imaginary: float = 0.0


Factor = Constant | Array
ZERO, ONE = Constant(0.0), Constant(1.0)


class Operands:
    """The program's memory, as one operation in a stream sees it."""

    def __init__(
        self, context: Context, function: str, site: int, operation: int, gpu: int, domains: int
    ) -> None:
        self.state, self._gpu, self._domains = context.state, gpu, domains
        self._machine, self._function, self._site = context.machine, function, site
        self._memory = context.machine.memory.accessor(operation, site)

    def read(self, array: Array) -> Values:
        """Returns the values in double precision, with the array's operation applied."""
        if array.is_indirect:
            return np.concatenate([self.read(member) for member in self._members(array)])
        values = self._read_triangle(array) if array.triangle else self._read_whole(array)
        values = values.swapaxes(-1, -2) if array.operation else values
        return values.conj() if array.operation is Operation.C else values

    def factor(self, factor: Factor) -> Values:
        if isinstance(factor, Array):
            return self.read(factor)
        return np.array(complex(*factor) if factor.imaginary else factor.real)

    def write(self, array: Array, values: Values) -> None:
        values = np.broadcast_to(values, array.shape)
        if array.is_indirect:
            for member, own in zip(self._members(array), values, strict=True):
                self.write(member, own)
        elif array.triangle:
            for part, where in _columns(array):
                self.write(part, values[where])
        elif all(array.shape):
            runs, stored = Runs.of(array), array.type.encode(values)
            self._accessor(array).write_runs(
                array.pointer + runs.offset,
                runs.span,
                runs.starts,
                runs.size,
                lambda memory: np.copyto(_view(array, runs, memory), stored),
            )

    def require_room(self, array: Array) -> None:
        """Checks an output's bounds, before the work of computing what may be far too much."""
        runs = Runs.of(array)
        self._accessor(array).write_runs(array.pointer + runs.offset, runs.span, list, 0, lambda memory: None)

    def check_apart(self, result: Array, *factors: Array) -> None:
        """Reports a product that overwrites one of its factors, which a GPU's threads would race to do."""
        for factor in factors if self._machine.checks else ():
            if _overlap(result, factor):
                message = f"{self._function} writes its {result.description} over its {factor.description}"
                self._machine.report(FaultKind.RACE, message, self._site, result.pointer)

    def reject(self, array: Array, problem: str) -> None:
        """Ends the run for a value that would lead a GPU's threads out of bounds."""
        message = f"{self._function}, for its {array.description}, {problem}"
        self._machine.report(FaultKind.API_ERROR, message, self._site, array.pointer, fatal=True)

    def copy(self, target: Array, source: Array) -> None:
        """Copies a vector bit for bit, so that it need hold no values, and `why` can follow it."""
        self._accessor(source)
        memory, size, count = self._accessor(target), source.type.size, source.shape[1]
        memory.label = self._function
        steps = target.strides[1] * size, source.strides[1] * size
        if steps == (size, size):
            memory.copy(target.pointer, source.pointer, size * count)
        else:
            for index in range(count):
                memory.copy(target.pointer + index * steps[0], source.pointer + index * steps[1], size)

    def _read_whole(self, array: Array) -> Values:
        if not all(array.shape):
            return array.type.decode(np.zeros(array.shape, array.type.stored))
        runs = Runs.of(array)
        memory = self._accessor(array).read_runs(
            array.pointer + runs.offset, runs.span, runs.starts, runs.size
        )
        return array.type.decode(_view(array, runs, memory))

    def _read_triangle(self, array: Array) -> Values:
        assert array.triangle
        values = array.type.decode(np.zeros(array.shape, array.type.stored))
        for part, where in _columns(array):
            values[where] = self._read_whole(part)
        identity = np.eye(array.shape[1], array.shape[2], dtype=bool)
        if array.triangle.is_symmetric:
            return np.where(identity, values, values + values.swapaxes(1, 2))
        return np.asarray(values + identity * array.triangle.has_unit_diagonal)

    def _members(self, array: Array) -> Iterator[Array]:
        table = array._replace(description=f"pointers to the {array.description}", type=Type.R_64F)
        pointers = np.frombuffer(self._accessor(table).read(array.pointer, 8 * array.shape[0]), np.uint64)
        for pointer in pointers.tolist():
            yield array._replace(pointer=pointer, shape=(1, *array.shape[1:]), is_indirect=False)

    def _accessor(self, array: Array) -> Accessor:
        """Checks what a stream's copy would not: that the device can reach the array, and its alignment."""
        who = self._memory.label = f"{self._function}, for its {array.description},"
        region = self._machine.memory.find(array.pointer)
        if region and region.space in (Space.HOST, Space.STACK) and not array.may_be_on_host:
            message = f"{who} is given host memory, which the device cannot reach"
            self._machine.report(FaultKind.WRONG_SPACE, message, self._site, array.pointer, fatal=True)
        is_barred = region and region.domain is not None and not self._domains >> region.domain & 1
        if region and is_barred and not array.may_be_on_host:
            message = f"{who} is given memory of device {region.gpu}, which device {self._gpu} cannot reach"
            self._machine.report(FaultKind.WRONG_SPACE, message, self._site, array.pointer, fatal=True)
        if region and region.offset % array.type.size and not array.may_be_on_host:
            message = f"{who} is given a pointer that is not aligned to {array.type.size} bytes"
            self._machine.report(FaultKind.MISALIGNED, message, self._site, array.pointer, fatal=True)
        return self._memory


def _view(array: Array, runs: Runs, memory: Values) -> Values:
    strides = [stride * array.type.size for stride in array.strides]
    return np.ndarray(array.shape, array.type.stored, memory, -runs.offset, strides)


def _overlap(first: Array, second: Array) -> bool:
    """Returns whether two whole arrays share an element. Blocks of one matrix interleave, and need not."""
    if any(each.is_indirect or each.triangle for each in (first, second)):
        return False
    if abs(first.pointer - second.pointer) > Runs.of(first).span + Runs.of(second).span:
        return False
    origin, start = np.zeros(1, np.complex128), min(first.pointer, second.pointer)
    # These views are never read, so it does no harm that they lie outside `origin`.
    left, right = (
        as_strided(
            origin.view(each.type.stored),
            (2, *each.shape),
            (each.pointer - start, *(stride * each.type.size for stride in each.strides)),
        )[1]
        for each in (first, second)
    )
    return np.shares_memory(left, right)


def _columns(array: Array) -> Iterator[tuple[Array, tuple[slice, ...]]]:
    """Yields the stored part of each column of a triangular matrix, and where it belongs."""
    assert array.triangle
    (batch, size, columns), (_, down, across), skipped = (
        array.shape,
        array.strides,
        array.triangle.has_unit_diagonal,
    )
    for column in range(columns):
        start, end = (0, column + 1 - skipped) if array.triangle.is_upper else (column + skipped, size)
        pointer = array.pointer + (start * down + column * across) * array.type.size
        part = array._replace(pointer=pointer, shape=(batch, end - start, 1), triangle=None)
        yield part, np.s_[:, start:end, column : column + 1]
