"""Reads and writes JPEG files for nvJPEG, through Pillow. Only a call of nvJPEG imports it."""

import io
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageFile
from PIL.JpegImagePlugin import JpegImageFile

from simtdbg.base.errors import UnsupportedError
from simtdbg.runtime.libraries.arrays import Values

MOST_PIXELS = 1 << 26
_TO_RGB = np.array([[1, 0, 1.402], [1, -0.344136, -0.714136], [1, 1.772, 0]], np.float32)  # of JFIF
_ONE_AT_A_TIME = threading.Lock()  # the size of Pillow's buffer is the whole process's
_WRITABLE = {(1, 1): "4:4:4", (2, 1): "4:2:2", (2, 2): "4:2:0"}


class Header(NamedTuple):
    sizes: list[tuple[int, int]]  # the width and the height of each component
    steps: tuple[int, int] | None  # the pixels across and down for each sample of chroma, if that is regular


class Settings(NamedTuple):
    quality: int
    steps: tuple[int, int] | None  # None for grey
    optimizes: bool
    is_progressive: bool


def require_size(width: int, height: int) -> None:
    if width * height > MOST_PIXELS or max(width, height) > 65500:
        raise UnsupportedError(f"a JPEG image of {width:,} x {height:,} pixels")


def header_of(data: bytes) -> Header:
    image = JpegImageFile(io.BytesIO(data))
    factors = [(across, down) for _, across, down, _ in image.layer]
    if len(factors) != len(image.mode) or not all(map(all, factors)):
        raise ValueError("its components are damaged")
    across, down = (max(each) for each in zip(*factors, strict=True))
    sizes = [(-(-image.width * own // across), -(-image.height * rows // down)) for own, rows in factors]
    last = factors[-1]
    is_regular = (
        factors[0] == (across, down)
        and len({*factors[1:3]}) <= 1
        and not (across % last[0] or down % last[1])
    )
    return Header(sizes, (across // last[0], down // last[1]) if is_regular else None)


def _decoded(data: bytes, mode: str, is_halved: bool = False) -> Values:
    image = JpegImageFile(io.BytesIO(data))
    require_size(*image.size)
    is_rgb = image.info.get("adobe_transform") == 0 or bytes(each[0] for each in image.layer) == b"RGB"
    if image.mode == "CMYK" or (image.mode == "RGB" and is_rgb):
        raise UnsupportedError("a JPEG image that is stored as CMYK or RGB")
    image.draft(mode, (image.width // 2, image.height // 2) if is_halved else None)
    return np.atleast_3d(np.asarray(image))


def _before_interpolation(rows: Values) -> Values:
    """Undoes, to within 1, the 3:1 blends with which libjpeg has doubled the number of rows."""
    near, far = rows[1:-1:2].astype(np.float32), rows[2::2].astype(np.float32)
    last = rows[-1:] if len(rows) % 2 == 0 or not len(far) else (3 * far[-1:] - near[-1:]) / 2
    return _bytes_of(np.concatenate([(3 * near - far) / 2, last]))


def _bytes_of(values: Values) -> Values:
    return np.asarray(np.rint(values).clip(0, 255), np.uint8)


def planes_of(data: bytes, steps: tuple[int, int]) -> list[Values]:
    """Returns the components at their own sizes. Pillow gives chroma only after libjpeg has enlarged it."""
    whole = _decoded(data, "YCbCr")
    chroma, (height, width, _) = whole[..., 1:], whole.shape
    if steps == (2, 2) and min(width, height) > 1:  # at half the size, chroma needs no enlarging
        chroma = _decoded(data, "YCbCr", is_halved=True)[..., 1:]
    elif steps[0] == 2 and steps[1] <= 2 and width > 4:  # libjpeg only repeats narrower rows
        chroma = _before_interpolation(chroma.swapaxes(0, 1)).swapaxes(0, 1)
    elif steps == (1, 2):
        chroma = _before_interpolation(chroma)
    else:
        chroma = chroma[:: steps[1], :: steps[0]]
    return [whole[..., 0], *np.moveaxis(chroma, 2, 0)]


def stacked(planes: list[Values], steps: tuple[int, int]) -> Values:
    """Returns the pixels, with each sample of chroma repeated."""
    height, width = planes[0].shape
    chroma = (each.repeat(steps[1], 0).repeat(steps[0], 1)[:height, :width] for each in planes[1:])
    return np.dstack([planes[0], *chroma])


def rgb_of(data: bytes, steps: tuple[int, int], interpolates: bool) -> Values:
    pixels = _decoded(data, "RGB") if interpolates else stacked(planes_of(data, steps), steps)
    if pixels.shape[2] == 1:
        return pixels.repeat(3, 2)
    if interpolates:
        return pixels
    return _bytes_of(np.einsum("yxk,ck->yxc", pixels - np.array([0, 128, 128], np.float32), _TO_RGB))


def require_writable(settings: Settings) -> None:
    if settings.steps and settings.steps not in _WRITABLE:
        raise UnsupportedError("encoding JPEG with another subsampling than 4:4:4, 4:2:2, 4:2:0 or grey")


@contextmanager
def _buffer_of(size: int) -> Iterator[None]:
    """An optimised or progressive file must fit Pillow's buffer, whose own guess is too small for noise."""
    with _ONE_AT_A_TIME:
        usual, ImageFile.MAXBLOCK = ImageFile.MAXBLOCK, max(ImageFile.MAXBLOCK, size)
        try:
            yield
        finally:
            ImageFile.MAXBLOCK = usual


def encode(pixels: Values, is_rgb: bool, settings: Settings) -> bytes:
    height, width, count = pixels.shape
    mode, file = "RGB" if is_rgb else "YCbCr" if count == 3 else "L", io.BytesIO()
    image = Image.frombytes(mode, (width, height), pixels.tobytes())
    if not settings.steps or count == 1:
        image = image.convert("YCbCr" if settings.steps else "L")
    with _buffer_of(6 * (width + 16) * (height + 16)):
        image.save(
            file,
            "JPEG",
            quality=settings.quality,
            subsampling=_WRITABLE[settings.steps or (1, 1)],
            optimize=settings.optimizes,
            progressive=settings.is_progressive,
        )
    return file.getvalue()
