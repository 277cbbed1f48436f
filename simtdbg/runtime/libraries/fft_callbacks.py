"""Queues the kernels that run cuFFT's callbacks, and keeps the buffers between them and the transform."""

import math
import struct

from simtdbg.ir.values import Space
from simtdbg.runtime.cuda import launches, queues
from simtdbg.runtime.libraries.arrays import Array
from simtdbg.runtime.libraries.calls import LibraryCall
from simtdbg.runtime.state import FftCallback, Launch

THREADS = 128


def packed_copy(own: LibraryCall, plan: int, is_store: bool, array: Array) -> Array:
    """Returns the array that a transform uses in place of one that a callback loads or stores."""
    call = own.call
    key = plan, queues.find_stream(call, own.stream).record, is_store
    if key not in call.state.fft_buffers:
        call.state.fft_buffers[key] = call.allocate(array.size, Space.GLOBAL, call.site)
    strides = tuple(math.prod(array.shape[axis + 1 :]) for axis in range(len(array.shape)))
    description = array.description + ("" if is_store else " from the load callback")
    return array._replace(description=description, pointer=call.state.fft_buffers[key], strides=strides)


def free_buffers(own: LibraryCall, plan: int) -> None:
    state = own.call.state
    for key in [each for each in state.fft_buffers if each[0] == plan]:
        state.freed_when_idle[state.fft_buffers.pop(key)] = own.call.site


def launch(own: LibraryCall, callback: FftCallback, array: Array, packed: Array) -> None:
    """Queues a call of the callback for each element. It never waits."""
    call, count, missing = own.call, math.prod(array.shape), 4 - len(array.shape)
    kernel, stream = call.machine.kernel_at(callback.kernel), queues.find_stream(call, own.stream)
    assert kernel
    pointers = callback.function, callback.info, array.pointer, packed.pointer
    layout = *[1] * missing, *array.shape, *[0] * missing, *array.strides
    arguments = call.place(struct.pack("4Q10q", *pointers, callback.shared, count, *layout), Space.PARAMETER)
    configuration = launches.Configuration((-(-count // THREADS), 1, 1), (THREADS, 1, 1), callback.shared)
    request = launches.request_for(call, kernel, configuration, arguments, call.site)
    queues.enqueue(call, stream, Launch(request._replace(gpu=stream.gpu)), call.site, own.function)
    if not queues.is_captured(call, stream):
        call.machine.memory.free(arguments)
