"""The handlers of cuRAND's host API."""

import struct
from enum import IntEnum

import numpy as np

from simtdbg.base.errors import UnsupportedError
from simtdbg.ir.values import Space
from simtdbg.runtime.c_types import Handle, Int, Pointer, Size
from simtdbg.runtime.calls import Call, runtime_call
from simtdbg.runtime.cuda import queues
from simtdbg.runtime.libraries.arrays import Array, Type
from simtdbg.runtime.libraries.calls import Cost, LibraryCall, library_call, require
from simtdbg.runtime.libraries.operands import Operands
from simtdbg.runtime.libraries.random import orderings, sobol
from simtdbg.runtime.libraries.random.distributions import Distribution, Shape, square_histogram
from simtdbg.runtime.libraries.random.orderings import MOST_STATE_BYTES, Kind, Request
from simtdbg.runtime.state import Allocation

LEGACY_ORDER = 103  # of `curandOrdering_t`
LARGEST_MEAN = 400_000  # of Poisson numbers
_GENERATOR = "QQQQ6i"  # `curandGenerator_st`, which its states follow
_POSITION_AT, _IS_SEEDED_AT, _STATES_AT = 16, 32, struct.calcsize(_GENERATOR)


class Status(IntEnum):
    CURAND_STATUS_NOT_INITIALIZED = 101
    CURAND_STATUS_TYPE_ERROR = 103
    CURAND_STATUS_OUT_OF_RANGE = 104
    CURAND_STATUS_LENGTH_NOT_MULTIPLE = 105
    CURAND_STATUS_LAUNCH_FAILURE = 201


@runtime_call("random_state_bytes")
def get_state_bytes(_: Call, kind: Int) -> int:
    return MOST_STATE_BYTES.get(Kind(kind), 0)


def _require_mean(mean: float) -> None:
    reason = f"lambda is {mean:g}, and must be above 0 and at most {LARGEST_MEAN:,}"
    require(0 < mean <= LARGEST_MEAN, Status.CURAND_STATUS_OUT_OF_RANGE, reason)


def _validate(request: Request) -> None:
    kind, length, distribution = request.kind, request.length, request.distribution
    if distribution.shape is Shape.BITS:
        reason = f"{kind.name} gives numbers of {64 if kind is Kind.SOBOL64 else 32} bits"
        require(
            (distribution.type is Type.R_64U) == (kind is Kind.SOBOL64),
            Status.CURAND_STATUS_TYPE_ERROR,
            reason,
        )
    if distribution.shape is Shape.POISSON:
        _require_mean(distribution.mean)
    status = Status.CURAND_STATUS_LENGTH_NOT_MULTIPLE
    is_odd = orderings.comes_in_pairs(kind, distribution) and length % 2
    require(not is_odd, status, f"normal numbers come in pairs, and {length:,} is odd")
    reason = f"the generator has {request.dimensions} dimensions, of which {length:,} is no multiple"
    require(not length % request.dimensions, status, reason)
    if request.dimensions > sobol.DIMENSIONS:
        raise UnsupportedError(f"more than {sobol.DIMENSIONS:,} dimensions of Sobol's sequence")


def _fill(operands: Operands, output: Array, request: Request) -> None:
    operands.require_room(output)
    operands.write(output, orderings.generate(request).values)


def _fill_with(operands: Operands, output: Array, data: bytes) -> None:
    operands.write(output, np.frombuffer(data, output.type.stored))


@library_call("random_generate", Status.CURAND_STATUS_LAUNCH_FAILURE)
def generate(
    own: LibraryCall,
    generator: Handle,
    shape: Int,
    type: Int,
    output: Pointer,
    count: Size,
    parameters: Pointer,
) -> None:
    """`parameters` leads to the mean and the deviation, as doubles."""
    call = own.call
    require(generator, Status.CURAND_STATUS_NOT_INITIALIZED, "the generator is null")
    own.stream, seed, position, _, is_seeded, kind, on_host, order, dimensions, _ = call.load(
        generator, _GENERATOR
    )
    distribution = Distribution(Shape(shape), Type(type), *call.load(parameters, "dd"))
    states = call.memory.read(generator + _STATES_AT, MOST_STATE_BYTES.get(kind, 0)) if is_seeded else None
    request = Request(
        Kind(kind), order == LEGACY_ORDER, seed, dimensions, position, count, distribution, states
    )
    _validate(request)
    if not count:
        return
    array = Array(f"output of {count:,} numbers", output, distribution.type, (1, count), (0, 1))
    stream = None if on_host else queues.find_stream(call, own.stream)
    if stream and queues.is_captured(call, stream):
        raise UnsupportedError(f"{own.function} in a stream that is being captured")
    region = call.machine.memory.find(output)
    if not stream:
        call.memory.fill(output, 0, array.size)  # checks the size before numpy is asked for that much
    elif not region or not 0 <= region.offset <= region.size - array.size:
        own.enqueue(Cost([array]), _fill, array, request)  # which ends the run with the finding
        return
    values, position, states = orderings.generate(request)
    if not stream:
        call.memory.write(output, array.type.encode(values).tobytes())
    elif array.size > len(states) and call.machine.work.is_busy(stream.record):
        own.enqueue(Cost([array]), _fill, array, request)  # a long queue must not hold all its results
    else:
        own.enqueue(Cost([array]), _fill_with, array, array.type.encode(values).tobytes())
    call.memory.write(generator + _STATES_AT, states)
    call.store(generator + _IS_SEEDED_AT, "i", True)
    call.store(generator + _POSITION_AT, "Q", position % 2**64)


@runtime_call("random_directions")
def get_directions(call: Call, bits: Int) -> int:
    """Returns the host's table of direction vectors."""
    table = (sobol.directions()[:, :bits] >> sobol.BITS - bits).astype(f"u{bits // 8}")
    pointer = call.static_string(table.tobytes())
    call.state.stand_ins[pointer] = f"more than {sobol.DIMENSIONS:,} dimensions of Sobol's sequence"
    return pointer


@library_call("random_histogram", Status.CURAND_STATUS_LAUNCH_FAILURE)
def create_histogram(own: LibraryCall, source: Pointer, result: Pointer) -> None:
    """Makes a `curandDiscreteDistribution_st` in device memory, for the mean at `source`."""
    (mean,) = own.call.load(source, "d")
    _require_mean(mean)
    data = struct.pack("dII", mean, 0, 0)
    if not Distribution(Shape.POISSON, Type.R_32U, mean, 0).is_normal:
        first, limits, others = square_histogram(mean)
        columns = b"".join(struct.pack("dq", *each) for each in zip(limits, others, strict=True))
        data = struct.pack("dII", mean, first, len(limits)) + columns
    pointer = own.call.place(data, Space.GLOBAL)
    own.call.store(result, "Q", pointer)
    queues.track(own.call, pointer, Allocation(len(data), Space.GLOBAL, own.call.site, own.call.gpu))
