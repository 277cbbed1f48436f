"""The caller's arrays, and the buffers that stand for them during a launch."""

import ctypes
import sys
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.lib.array_utils import byte_bounds

from simtdbg.ir.datatypes import DataType
from simtdbg.launch.numbers import Array, is_opaque, mismatch, plain_name, uniform_format

_DLPACK_ON_CPU = (1, 3)  # plain and pinned


@dataclass(eq=False)
class ArrayArgument:
    """An array that was given for a pointer, or for a variable."""

    array: Array
    name: str
    element: DataType
    offset: int = 0  # of its pointer among the kernel's arguments

    @property
    def start(self) -> int:
        return int(byte_bounds(self.array)[0])

    @property
    def is_dense(self) -> bool:
        """Whether it lies in memory as the kernel sees it. Any other array is packed, row by row."""
        return bool(self.array.flags.c_contiguous)

    def update(self, before: Array, after: Array) -> None:
        if np.array_equal(before, after):
            return
        if not self.array.flags.writeable:
            raise ValueError(f"the kernel changed '{self.name}', but that array is read-only")
        if any(
            size > 1 and not stride for size, stride in zip(self.array.shape, self.array.strides, strict=True)
        ):
            raise ValueError(
                f"the kernel changed '{self.name}', but that array's elements share their memory"
            )
        self.array[...] = after.view(self.array.dtype).reshape(self.array.shape)


def array_for(value: Any, element: DataType, what: str) -> Array:
    """A view of the value's own memory."""
    if isinstance(value, np.ndarray):
        array = np.asarray(value)
    elif hasattr(value, "__dlpack__"):
        array = _from_dlpack(_as_bits(value, element), what)
    else:
        raise TypeError(f"{what} takes a numpy array or a CPU tensor, not {type(value).__name__}")
    if wanted := mismatch(array.dtype, element):
        raise TypeError(f"{what} takes an array with {wanted}, not {array.dtype}")
    if not is_opaque(element) and array.nbytes % element.size:
        raise TypeError(f"{what} takes a whole number of '{plain_name(element)}', not {array.nbytes} bytes")
    return array


def _as_bits(tensor: Any, element: DataType) -> Any:
    """numpy takes no bfloat16 or fp8 through DLPack, so PyTorch is asked for a view as integers."""
    format = uniform_format(element)
    if format and format.minifloat and str(getattr(tensor, "dtype", "")) == f"torch.{format.name}":
        return tensor.view(getattr(sys.modules["torch"], f"int{8 * format.dtype.itemsize}"))
    return tensor


def _from_dlpack(tensor: Any, what: str) -> Array:
    try:
        if tensor.__dlpack_device__()[0] not in _DLPACK_ON_CPU:
            raise BufferError("it is not on the CPU")
        array = np.from_dlpack(tensor)
    except (BufferError, RuntimeError, ValueError) as error:
        raise TypeError(f"{what} cannot take this tensor: {error}") from None
    return array if array.flags.writeable or not array.size or _states_access(tensor) else _writable(array)


def _states_access(tensor: Any) -> bool:
    """Before DLPack 1.0 a tensor could not say that it is writable, and numpy assumes that it is not."""
    try:
        return "versioned" in repr(tensor.__dlpack__(max_version=(1, 0)))
    except TypeError:
        return False


def _writable(array: Array) -> Array:
    start, end = byte_bounds(array)
    memory: Any = (ctypes.c_char * (end - start)).from_address(start)
    memory.owner = array
    return np.ndarray(array.shape, array.dtype, memory, array.ctypes.data - start, array.strides)


class Group:
    """Arrays that share memory. They share one buffer too, so that the kernel sees them alias."""

    def __init__(self, members: list[ArrayArgument]) -> None:
        self.members = sorted(members, key=lambda each: (each.start, -each.array.nbytes))
        self.first = self.members[0]
        self.size = max(self.place_of(each).stop for each in members)

    def place_of(self, member: ArrayArgument) -> slice:
        start = member.start - self.first.start
        return slice(start, start + member.array.nbytes)

    def contents(self) -> bytes:
        data = bytearray(self.size)
        for member in self.members:
            data[self.place_of(member)] = member.array.tobytes()
        return bytes(data)

    def update(self, before: bytes, after: Array) -> None:
        """A read-only array may alias one that the kernel writes."""
        old = np.frombuffer(before, np.uint8).copy()
        for member in sorted(self.members, key=lambda each: not each.array.flags.writeable):
            place = self.place_of(member)
            member.update(old[place], after[place])
            old[place] = after[place]


def group(arrays: list[ArrayArgument]) -> list[Group]:
    groups: list[list[ArrayArgument]] = []
    for passed in arrays:
        touched = [each for each in groups if any(_aliases(other, passed) for other in each)]
        groups = [each for each in groups if each not in touched]
        groups.append([*(member for each in touched for member in each), passed])
    return [Group(each) for each in groups]


def _aliases(first: ArrayArgument, second: ArrayArgument) -> bool:
    a, b = first.array, second.array
    if not np.shares_memory(a, b):
        return False
    is_same_view = (first.start, a.itemsize, a.shape, a.strides) == (
        second.start,
        b.itemsize,
        b.shape,
        b.strides,
    )
    if is_same_view or (first.is_dense and second.is_dense):
        return True
    if all(each.element.name.startswith("const ") for each in (first, second)):
        return False
    raise ValueError(
        f"'{first.name}' and '{second.name}' overlap, and one is not contiguous, so no two pointers can "
        "stand for them; pass a copy of one"
    )
