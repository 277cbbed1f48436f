"""nvJPEG against the planes that a file was made from, and against Pillow's own reading of its files."""

import io

import numpy as np
import pytest
from numpy.testing import assert_allclose
from PIL import Image

from simtdbg.findings.collect import explain
from simtdbg.runtime.libraries import jpeg_codec
from tests.support import compile_source, start

WIDTH, HEIGHT, PITCH = 21, 18, 64
# It decodes its input in one format, prints the three channels, and then the file that it encodes from them.
SOURCE = """#include <assert.h>
#include <nvjpeg.h>
#include <stdio.h>
#include <stdlib.h>
#define OK(call) assert((call) == 0)
unsigned char file[9000], channels[3][18][64];
int main(int, char **argv) {
    nvjpegHandle_t h; nvjpegJpegState_t state; nvjpegEncoderState_t encoder; nvjpegEncoderParams_t params;
    nvjpegChromaSubsampling_t sampling; nvjpegImage_t image = {};
    int format = atoi(argv[1]), count, widths[4], heights[4];
    size_t length = fread(file, 1, sizeof file, stdin);
    nvjpegCreateSimple(&h), nvjpegJpegStateCreate(h, &state);
    if (int status = nvjpegGetImageInfo(h, file, length, &count, &sampling, widths, heights)) return status;
    for (int c = 0; c < 3; c++) {
        image.pitch[c] = atoi(argv[2]), cudaMalloc(&image.channel[c], sizeof *channels);
        cudaMemset(image.channel[c], 0, sizeof *channels);
    }
    if (int status = nvjpegDecode(h, state, file, length, (nvjpegOutputFormat_t)format, &image,
    0)) return status;
    for (int c = 0; c < 3; c++) cudaMemcpy(channels[c], image.channel[c], sizeof *channels,
    cudaMemcpyDefault);
    nvjpegEncoderStateCreate(h, &encoder, 0), nvjpegEncoderParamsCreate(h, &params, 0);
    OK(nvjpegEncoderParamsSetQuality(params, 100, 0));
    OK(nvjpegEncoderParamsSetSamplingFactors(params, sampling, 0));
    OK(format == 1 ? nvjpegEncodeYUV(h, encoder, params, &image, sampling, *widths, *heights, 0)
       : nvjpegEncodeImage(h, encoder, params, &image, (nvjpegInputFormat_t)format, *widths, *heights, 0));
    OK(nvjpegEncodeRetrieveBitstream(h, encoder, 0, &length, 0));
    OK(nvjpegEncodeRetrieveBitstream(h, encoder, file, &length, 0));
    fwrite(channels, 1, sizeof channels, stdout), fwrite(file, 1, length, stdout);
}"""
YUV, RGB, BGRI = 1, 3, 6


@pytest.fixture(scope="module")
def program():
    return compile_source(SOURCE)


def run_on(program, data, format, pitch=PITCH):
    run = start(program, args=[str(format), str(pitch)], stdin=data, checks=True)
    assert run.execution.finish()
    return run, [explain(run.machine, each) for each in run.faults if each.kind.name != "LEAK"]


def noise(across, down, mode="YCbCr"):
    """Returns an image whose chroma is constant in cells of this size, and its file."""
    pixels = np.random.default_rng(0).integers(80, 176, (HEIGHT, WIDTH, 3), np.uint8)
    pixels[..., 1:] = pixels[::down, ::across, 1:].repeat(down, 0).repeat(across, 1)[:HEIGHT, :WIDTH]
    image, file = Image.frombytes("YCbCr", (WIDTH, HEIGHT), pixels.tobytes()).convert(mode), io.BytesIO()
    image.save(file, "JPEG", quality=100, subsampling=across + down - 2, progressive=across > down)
    return image, file.getvalue()


@pytest.mark.parametrize("format", [YUV, RGB, BGRI])
@pytest.mark.parametrize(
    ("across", "down", "mode"), [(1, 1, "YCbCr"), (2, 1, "YCbCr"), (2, 2, "YCbCr"), (1, 1, "L")]
)
def test_decoding_and_encoding_again(program, across, down, mode, format):
    image, data = noise(across, down, mode)
    run, findings = run_on(program, data, format)
    assert (run.status, findings) == (0, [])
    output, size = run.output.getvalue(), 3 * HEIGHT * PITCH
    wanted, rgb = np.zeros((3, HEIGHT, PITCH), int), np.asarray(image.convert("RGB"))
    if format == YUV:
        for number, plane in enumerate(map(np.asarray, image.split())):
            plane = plane[::down, ::across] if number else plane
            wanted[number, : len(plane), : plane.shape[1]] = plane
    elif format == RGB:
        wanted[..., :WIDTH] = np.moveaxis(rgb, 2, 0)
    else:
        wanted[0, :, : 3 * WIDTH] = rgb[..., ::-1].reshape(HEIGHT, -1)
    assert_allclose(
        np.frombuffer(output[:size], np.uint8).reshape(wanted.shape), wanted, atol=2 if format == YUV else 5
    )
    first, again = (Image.open(io.BytesIO(each)) for each in (data, output[size:]))
    assert first.layer == again.layer
    assert_allclose(np.asarray(again, int), np.asarray(first, int), atol=7)


def test_damaged_files_and_wrong_pitches(program):
    _, data = noise(2, 2)
    assert [run_on(program, each, RGB)[0].status for each in (b"", b"GIF89a", data[:170], data[:700])] == [
        3
    ] * 4
    assert run_on(program, data, BGRI, pitch=WIDTH)[0].status == 2
    (finding,) = run_on(program, data, RGB, pitch=80)[1]
    assert finding.kind == "out-of-bounds" and "nvjpegDecode, for its channel 0 of 18 rows" in finding.message


def test_noise_can_be_encoded_progressively():
    pixels = np.random.default_rng(0).integers(0, 256, (200, 200, 3), np.uint8)
    data = jpeg_codec.encode(pixels, True, jpeg_codec.Settings(100, (1, 1), True, True))
    assert_allclose(np.asarray(Image.open(io.BytesIO(data)), int), pixels, atol=5)
