"""The handlers of nvJPEG. A file is decoded at the call, and its pixels are written as work in the stream."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from enum import IntEnum
from importlib.util import find_spec
from typing import TYPE_CHECKING

import numpy as np

from simtdbg.base.errors import UnsupportedError
from simtdbg.runtime.c_types import Handle, Int, Pointer, Size, Unsigned
from simtdbg.runtime.cuda import capture, queues
from simtdbg.runtime.libraries.arrays import Array, Type, Values, vector
from simtdbg.runtime.libraries.calls import Cost, LibraryCall, LibraryError, library_call, require
from simtdbg.runtime.libraries.operands import Operands

if TYPE_CHECKING:
    from simtdbg.runtime.libraries.jpeg_codec import Settings


class Status(IntEnum):
    NVJPEG_STATUS_INVALID_PARAMETER = 2
    NVJPEG_STATUS_BAD_JPEG = 3
    NVJPEG_STATUS_JPEG_NOT_SUPPORTED = 4
    NVJPEG_STATUS_EXECUTION_FAILED = 6


class Format(IntEnum):
    UNCHANGED = 0
    YUV = 1
    Y = 2
    RGB = 3
    BGR = 4
    RGBI = 5
    BGRI = 6


INVALID = Status.NVJPEG_STATUS_INVALID_PARAMETER
# For each `nvjpegChromaSubsampling_t`, the pixels across and down that share a sample of chroma.
_STEPS = {0: (1, 1), 1: (2, 1), 2: (2, 2), 3: (1, 2), 4: (4, 1), 5: (4, 2), 7: (2, 4)}
_GRAY, _UNKNOWN = 6, -1
_INTERPOLATES, _PROGRESSIVE = 32, 0xC2


def jpeg_call(name: str) -> Callable[[Callable[..., None]], Callable[..., int]]:
    return library_call(f"jpeg_{name}", Status.NVJPEG_STATUS_EXECUTION_FAILED)


def _require_pillow() -> None:
    if not find_spec("PIL"):
        raise UnsupportedError("nvJPEG needs Pillow: pip install 'simtdbg[jpeg]'")


@contextmanager
def _reading() -> Iterator[None]:
    _require_pillow()
    try:
        yield
    except (SyntaxError, OSError, ValueError) as error:  # as Pillow reports a bad file
        raise LibraryError(Status.NVJPEG_STATUS_BAD_JPEG, f"the data is damaged: {error}") from None


@jpeg_call("fail")
def fail(own: LibraryCall, reason: Pointer) -> None:
    raise LibraryError(INVALID, own.call.memory.string(reason).decode())


@jpeg_call("describe")
def describe(
    own: LibraryCall, data: Pointer, length: Size, count: Pointer, sampling: Pointer, widths: Pointer,
    heights: Pointer,
) -> None:  # fmt: skip
    call = own.call
    with _reading():
        from simtdbg.runtime.libraries import jpeg_codec

        sizes, steps = jpeg_codec.header_of(call.memory.read(data, length))
    named = next((number for number, each in _STEPS.items() if each == steps), _UNKNOWN)
    call.store(count, "i", len(sizes))
    call.store(sampling, "i", _GRAY if len(sizes) == 1 else named)
    for axis, pointer in enumerate((widths, heights)):
        call.store(pointer, "4i", *(each[axis] for each in sizes), *[0] * (4 - len(sizes)))


def _channels(own: LibraryCall, image: int, shapes: list[tuple[int, ...]]) -> list[Array]:
    """Returns the arrays of an `nvjpegImage_t`, given the rows and the bytes of a row for each."""
    arrays = []
    for number, (rows, width) in enumerate(shapes):
        (pointer,), (pitch,) = (own.call.load(image + 8 * each, "Q") for each in (number, 4 + number))
        require(pointer, INVALID, f"channel[{number}] is null")
        require(pitch >= width, INVALID, f"pitch[{number}] is {pitch:,}, and a row has {width:,} bytes")
        description = f"channel {number} of {rows:,} rows of {width:,} bytes (pitch {pitch:,})"
        arrays.append(Array(description, pointer, Type.R_8U, (1, rows, width), (0, pitch, 1)))
    return arrays


def _write(operands: Operands, arrays: list[Array], contents: list[bytes]) -> None:
    for array, data in zip(arrays, contents, strict=True):
        operands.write(array, np.frombuffer(data, np.uint8).reshape(array.shape))


@jpeg_call("decode")
def decode(
    own: LibraryCall,
    flags: Unsigned,
    source: Pointer,
    length: Size,
    format: Int,
    image: Pointer,
    stream: Handle,
) -> None:
    require(format in list(Format), INVALID, f"{format} is no nvjpegOutputFormat_t")
    own.stream, data = stream, own.call.memory.read(source, length)
    own.wait_for_room()
    with _reading():
        from simtdbg.runtime.libraries import jpeg_codec

        steps = jpeg_codec.header_of(data).steps
        if steps not in _STEPS.values() or not steps:
            raise LibraryError(Status.NVJPEG_STATUS_JPEG_NOT_SUPPORTED, "its subsampling is unknown")
        if format < Format.RGB:
            planes = jpeg_codec.planes_of(data, steps)[: 1 if format == Format.Y else None]
        else:
            pixels = jpeg_codec.rgb_of(data, steps, bool(flags & _INTERPOLATES))
            pixels = pixels[..., ::-1] if format in (Format.BGR, Format.BGRI) else pixels
            planes = (
                [pixels.reshape(len(pixels), -1)] if format >= Format.RGBI else [*np.moveaxis(pixels, 2, 0)]
            )
    arrays = _channels(own, image, [each.shape for each in planes])
    own.enqueue(Cost(arrays), _write, arrays, [each.tobytes() for each in planes])


@jpeg_call("encode")
def encode(
    own: LibraryCall, state: Pointer, params: Pointer, image: Pointer, format: Int, sampling: Int, width: Int,
    height: Int, stream: Handle,
) -> None:  # fmt: skip
    _require_pillow()
    from simtdbg.runtime.libraries import jpeg_codec

    require(min(width, height) > 0, INVALID, f"the size is {width} x {height}")
    require(sampling == _GRAY or sampling in _STEPS, INVALID, f"{sampling} is no nvjpegChromaSubsampling_t")
    own.call.load(state, "i")  # which must not be destroyed
    quality, wanted, optimizes, encoding = own.call.load(params, "4i")
    settings = jpeg_codec.Settings(quality, _STEPS.get(wanted), bool(optimizes), encoding == _PROGRESSIVE)
    jpeg_codec.require_size(width, height)
    jpeg_codec.require_writable(settings)
    across, down = steps = _STEPS.get(sampling, (1, 1))
    shapes: list[tuple[int, ...]] = [(height, 3 * width if format >= Format.RGBI else width)]
    if format < Format.RGBI and sampling != _GRAY:
        shapes += [(-(-height // down), -(-width // across))] * 2
    own.stream, arrays = stream, _channels(own, image, shapes)
    own.enqueue(Cost(arrays), _compress, state, arrays, format, steps, settings)


def _compress(
    operands: Operands,
    state: int,
    arrays: list[Array],
    format: int,
    steps: tuple[int, int],
    settings: "Settings",
) -> None:
    from simtdbg.runtime.libraries import jpeg_codec

    planes: list[Values] = [operands.read(each)[0].astype(np.uint8) for each in arrays]
    pixels = (
        planes[0].reshape(len(planes[0]), -1, 3)
        if format >= Format.RGBI
        else jpeg_codec.stacked(planes, steps)
    )
    pixels = pixels[..., ::-1] if format in (Format.BGR, Format.BGRI) else pixels
    operands.state.jpeg_files[state] = jpeg_codec.encode(pixels, format != Format.YUV, settings)


@jpeg_call("retrieve")
def retrieve(
    own: LibraryCall, state: Pointer, target: Pointer, length: Pointer, on_device: Int, stream: Handle
) -> None:
    """Waits for the stream, since only then is the length known."""
    call, found = own.call, queues.find_stream(own.call, stream)
    capture.forbid_in_stream(call.state, found)
    queues.wait_for(call, call.machine.work.last_in(found.record))
    call.machine.clock.wait_for_stream(found.record)
    call.load(state, "i")
    require(state in call.state.jpeg_files, INVALID, "nothing has been encoded yet")
    data = call.state.jpeg_files[state]
    if target:
        (room,) = call.load(length, "Q")
        require(room >= len(data), INVALID, f"*length is {room:,}, and the file has {len(data):,} bytes")
        if on_device:
            own.stream, arrays = stream, [vector("data", target, Type.R_8U, len(data))]
            own.enqueue(Cost(arrays), _write, arrays, [data])
        else:
            call.memory.write(target, data)
    call.store(length, "Q", len(data))


@jpeg_call("forget")
def forget(own: LibraryCall, state: Pointer) -> None:
    own.call.state.jpeg_files.pop(state, None)
