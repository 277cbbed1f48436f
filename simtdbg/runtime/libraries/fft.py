"""The handlers of cuFFT."""

import math
from collections.abc import Callable
from enum import IntEnum

import numpy as np

from simtdbg.base.errors import UnsupportedError
from simtdbg.runtime.c_types import Handle, Int, Long, Pointer, Size
from simtdbg.runtime.cuda import queues
from simtdbg.runtime.libraries import fft_callbacks
from simtdbg.runtime.libraries.arrays import Array, Type
from simtdbg.runtime.libraries.calls import Cost, LibraryCall, library_call, require
from simtdbg.runtime.libraries.operands import Operands
from simtdbg.runtime.state import FftCallback, FftLayout, FftPlan


class Status(IntEnum):
    CUFFT_INVALID_PLAN = 1
    CUFFT_ALLOC_FAILED = 2
    CUFFT_INVALID_TYPE = 3
    CUFFT_INVALID_VALUE = 4
    CUFFT_EXEC_FAILED = 6
    CUFFT_INVALID_SIZE = 8
    CUFFT_INVALID_DEVICE = 11


# The name of each `cufftType`, and the types of its input and output.
_TYPES = {
    0x2A: ("R2C", Type.R_32F, Type.C_32F),
    0x2C: ("C2R", Type.C_32F, Type.R_32F),
    0x29: ("C2C", Type.C_32F, Type.C_32F),
    0x6A: ("D2Z", Type.R_64F, Type.C_64F),
    0x6C: ("Z2D", Type.C_64F, Type.R_64F),
    0x69: ("Z2Z", Type.C_64F, Type.C_64F),
}
_CALLBACK_TYPES = (Type.C_32F, Type.C_64F, Type.R_32F, Type.R_64F)
FORWARD, INVERSE = -1, 1
MOST_DEVICES = 16
MOST_CALLBACK_SHARED = 16 << 10


def fft_call(name: str) -> Callable[[Callable[..., None]], Callable[..., int]]:
    return library_call(f"fft_{name}", Status.CUFFT_EXEC_FAILED)


def _find(own: LibraryCall, handle: int) -> FftPlan:
    plans = own.call.state.fft_plans
    require(handle in plans, Status.CUFFT_INVALID_PLAN, "the plan was never created, or is destroyed")
    return plans[handle]


@fft_call("create")
def create(own: LibraryCall, result: Pointer) -> None:
    require(result, Status.CUFFT_INVALID_VALUE, "the pointer for its result is null")
    handle = own.call.state.new_handle()
    own.call.state.fft_plans[handle] = FftPlan()
    own.call.store(result, "i", handle)


@fft_call("destroy")
def destroy(own: LibraryCall, handle: Int) -> None:
    _find(own, handle)
    del own.call.state.fft_plans[handle]
    fft_callbacks.free_buffers(own, handle)


@fft_call("check")
def check(own: LibraryCall, handle: Int) -> None:
    _find(own, handle)


@fft_call("work_sizes")
def get_work_sizes(own: LibraryCall, handle: Int, result: Pointer) -> None:
    count = len(_find(own, handle).gpus) or 1
    if result:
        own.call.memory.fill(result, 0, 8 * count)


@fft_call("set_devices")
def set_devices(own: LibraryCall, handle: Int, count: Int, numbers: Pointer) -> None:
    plan, call = _find(own, handle), own.call
    require(not plan.type, Status.CUFFT_INVALID_PLAN, "the plan has been given its size already")
    require(
        2 <= count <= MOST_DEVICES and numbers,
        Status.CUFFT_INVALID_VALUE,
        f"it needs 2 to {MOST_DEVICES} devices",
    )
    gpus = call.load(numbers, f"{count}i")
    exist = all(0 <= each < call.gpus for each in gpus)
    require(exist, Status.CUFFT_INVALID_DEVICE, f"not all of devices {gpus} exist (--gpus adds more)")
    call.state.fft_plans[handle] = plan._replace(gpus=gpus)


@fft_call("spread")
def describe_spread(own: LibraryCall, handle: Int, result: Pointer, has_valid_arguments: Int) -> None:
    """Fills in a `__simt_fft_spread`. Shuffled data of one dimension is dealt out to the devices in turn."""
    plan = _find(own, handle)
    require(plan.type and plan.gpus, Status.CUFFT_INVALID_PLAN, "the plan has no size, or is for one device")
    require(has_valid_arguments, Status.CUFFT_INVALID_VALUE, "a pointer is null, or a choice is unknown")
    _, source, target = _TYPES[plan.type]
    if source is not target or plan.layouts or plan.stream:
        raise UnsupportedError("cuFFT on several devices with real numbers, an advanced layout or a stream")
    count, sizes = len(plan.gpus), plan.sizes
    if plan.batch > 1:
        sizes = (plan.batch, 1, *sizes)
    elif len(sizes) == 1:
        if sizes[0] % count**2:
            raise UnsupportedError(f"a transform of {sizes[0]:,} numbers on {count} devices")
        sizes = (sizes[0] // count, count)
    cell = math.prod(sizes[2:]) * source.size
    own.call.store(
        result, f"3Q{3 + count}i", *sizes[:2], cell, plan.batch > 1, len(plan.sizes), count, *plan.gpus
    )


@fft_call("set_stream")
def set_stream(own: LibraryCall, handle: Int, stream: Handle) -> None:
    own.call.state.fft_plans[handle] = _find(own, handle)._replace(stream=stream)


@fft_call("plan")
def make_plan(
    own: LibraryCall, handle: Int, rank: Int, n: Pointer, width: Int, inembed: Pointer, istride: Long,
    idist: Long, onembed: Pointer, ostride: Long, odist: Long, type: Int, batch: Long,
) -> None:  # fmt: skip
    """`width` is the size of an element of the three arrays."""
    plan = _find(own, handle)
    require(type in _TYPES, Status.CUFFT_INVALID_TYPE, f"{type} is no cufftType")
    require(1 <= rank <= 3 and n, Status.CUFFT_INVALID_VALUE, f"the rank is {rank}" if n else "n is null")
    letter = "i" if width == 4 else "q"
    sizes = own.call.load(n, f"{rank}{letter}")
    require(
        min(*sizes, batch) > 0,
        Status.CUFFT_INVALID_SIZE,
        f"the size is {_spelled(sizes)}, and the batch {batch}",
    )
    layouts = None
    if inembed and onembed:
        require(min(istride, ostride) > 0, Status.CUFFT_INVALID_VALUE, "a stride is not positive")
        # The first extent is never needed.
        inner, outer = (own.call.load(each + width, f"{rank - 1}{letter}") for each in (inembed, onembed))
        layouts = FftLayout(inner, istride, idist), FftLayout(outer, ostride, odist)
    own.call.state.fft_plans[handle] = FftPlan(plan.stream, type, sizes, batch, layouts, plan.gpus)
    fft_callbacks.free_buffers(own, handle)


def _change_callback(own: LibraryCall, handle: int, kind: int, **changes: int) -> None:
    """`kind` is a `cufftXtCallbackType`."""
    plan = _find(own, handle)
    require(plan.type, Status.CUFFT_INVALID_PLAN, "the plan has been given no size")
    require(0 <= kind < 8, Status.CUFFT_INVALID_TYPE, f"{kind} is no cufftXtCallbackType")
    if plan.gpus:
        raise UnsupportedError("cuFFT's callbacks on several devices")
    (name, *types), (side, element), callbacks = _TYPES[plan.type], divmod(kind, 4), list(plan.callbacks)
    if types[side] is _CALLBACK_TYPES[element]:
        callbacks[side] = callbacks[side]._replace(**changes)
    else:
        reason = (
            f"a CUFFT_{name} plan {('loads', 'stores')[side]} {types[side]}, not {_CALLBACK_TYPES[element]}"
        )
        require(not any(changes.values()), Status.CUFFT_INVALID_TYPE, reason)
    own.call.state.fft_plans[handle] = plan._replace(callbacks=tuple(callbacks))


@fft_call("set_callback")
def set_callback(
    own: LibraryCall, handle: Int, kind: Int, kernel: Pointer, functions: Pointer, infos: Pointer
) -> None:
    function, info = (own.call.load(each, "Q")[0] if each else 0 for each in (functions, infos))
    require(function, Status.CUFFT_INVALID_VALUE, "the callback is null")
    _change_callback(own, handle, kind, kernel=kernel, function=function, info=info)


@fft_call("clear_callback")
def clear_callback(own: LibraryCall, handle: Int, kind: Int) -> None:
    _change_callback(own, handle, kind, **FftCallback()._asdict())


@fft_call("set_callback_shared")
def set_callback_shared(own: LibraryCall, handle: Int, kind: Int, size: Size) -> None:
    reason = f"a callback may have {MOST_CALLBACK_SHARED:,} bytes of shared memory, not {size:,}"
    require(size <= MOST_CALLBACK_SHARED, Status.CUFFT_ALLOC_FAILED, reason)
    _change_callback(own, handle, kind, shared=size)


def _spelled(sizes: tuple[int, ...]) -> str:
    return " x ".join(f"{each:,}" for each in sizes)


def _array(plan: FftPlan, is_output: bool, pointer: int, in_place: bool) -> Array:
    _, *types = _TYPES[plan.type]
    type, (*outer, last) = types[is_output], plan.sizes
    is_halved = type.is_complex and not types[not is_output].is_complex
    shape = (*outer, last // 2 + 1 if is_halved else last)
    if plan.layouts:
        extents, stride, distance = plan.layouts[is_output]
    else:  # in place, real rows are padded to hold the complex ones
        stored = (*outer, 2 * (last // 2 + 1)) if in_place and not type.is_complex else shape
        extents, stride, distance = stored[1:], 1, math.prod(stored)
    strides = [stride * math.prod(extents[axis:]) for axis in range(len(shape))]
    elements = f"{_spelled(shape)} {'complex' if type.is_complex else 'real'} numbers"
    description = f"{'output' if is_output else 'input'} of {elements}"
    return Array(description, pointer, type, (1, *shape), (0, *strides)).batched(plan.batch, distance)


@fft_call("execute")
def execute(
    own: LibraryCall, handle: Int, type: Int, source: Pointer, target: Pointer, direction: Int
) -> None:
    """A `type` of 0 is the plan's own."""
    plan = _find(own, handle)
    require(
        not plan.gpus, Status.CUFFT_INVALID_PLAN, "a plan for several devices needs cufftXtExecDescriptor"
    )
    _queue(own, handle, plan, type, source, target, direction)


@fft_call("execute_gathered")
def execute_gathered(own: LibraryCall, handle: Int, type: Int, data: Pointer, direction: Int) -> None:
    _queue(own, handle, _find(own, handle)._replace(stream=queues.LEGACY_HANDLE), type, data, data, direction)


def _queue(
    own: LibraryCall, handle: int, plan: FftPlan, type: int, source: int, target: int, direction: int
) -> None:
    require(plan.type, Status.CUFFT_INVALID_PLAN, "the plan has been given no size")
    name, *types = _TYPES[plan.type]
    require(type in (0, plan.type), Status.CUFFT_INVALID_PLAN, f"the plan is for CUFFT_{name}")
    require(source and target, Status.CUFFT_INVALID_VALUE, "the input or the output is null")
    if types[0] is types[1]:
        require(direction in (FORWARD, INVERSE), Status.CUFFT_INVALID_VALUE, f"{direction} is no direction")
    arrays = _array(plan, False, source, source == target), _array(plan, True, target, source == target)
    points, own.stream = math.prod(plan.sizes), plan.stream
    cost = Cost(
        [*arrays] * len(plan.sizes), 5 * plan.batch * points * math.log2(points), types[0].real is Type.R_64F
    )
    own.wait_for_room()
    (load, store), (loaded, stored) = plan.callbacks, arrays
    if load.kernel:
        loaded = fft_callbacks.packed_copy(own, handle, False, loaded)
        fft_callbacks.launch(own, load, arrays[0], loaded)
    if store.kernel:
        stored = fft_callbacks.packed_copy(own, handle, True, stored)
    own.enqueue(cost, _transform, loaded, stored, plan.sizes, direction)
    if store.kernel:
        fft_callbacks.launch(own, store, arrays[1], stored)


def _transform(
    operands: Operands, source: Array, target: Array, sizes: tuple[int, ...], direction: int
) -> None:
    """Transforms without scaling, in either direction."""
    values, axes = operands.read(source), range(1, len(sizes) + 1)
    if not source.type.is_complex:
        operands.write(target, np.fft.rfftn(values, sizes, axes))
    elif not target.type.is_complex:
        operands.write(target, np.fft.irfftn(values, sizes, axes, norm="forward"))
    elif direction == FORWARD:
        operands.write(target, np.fft.fftn(values, sizes, axes))
    else:
        operands.write(target, np.fft.ifftn(values, sizes, axes, norm="forward"))
