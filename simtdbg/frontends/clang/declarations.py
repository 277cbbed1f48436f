"""Writes headers for clang from the built-in library's own declarations.

Each function is declared as a template, so that it never clashes with one of the program's. The argument says
which overload it is, and `library.py` reads it back from the mangled name.
"""

import marshal
import re
from collections.abc import Iterable, Iterator
from functools import partial

from simtdbg.base.cache import cached, module_sources
from simtdbg.frontends.clang.library import VECTOR
from simtdbg.frontends.cuda.exports import Export, Exports
from simtdbg.frontends.cuda.library import HEADERS, INCLUDE
from simtdbg.ir.code import Side
from simtdbg.ir.datatypes import ArrayType, DataType, EnumType, NumberType, PointerType, RecordType

_DEVICE_FILES = [
    f"device/{name}.h"
    for name in "addresses atomics barriers clusters integers math packed rounding warp".split()
]
# The headers that no wheel has, with the library's files that declare what is in each.
_LIBRARIES = {
    "cublas_api.h": ["libraries/blas_context.h", "libraries/blas.h"],
    "cublas_v2.h": [],
    "cublasLt.h": ["libraries/blas_lt.h"],
    "cublasXt.h": ["libraries/blas_xt.h"],
    "nvrtc.h": ["cuda/nvrtc.h"],
    "cufft.h": ["libraries/fft.h"],
    "cufftXt.h": ["libraries/fft_devices.h", "libraries/fft_callbacks.h"],
    "cusolver_common.h": [],
    "cusolverDn.h": ["libraries/solver.h"],
    "nvJitLink.h": ["libraries/jit_link.h"],
    "nvjpeg.h": ["libraries/jpeg.h"],
    "mpi.h": ["libraries/mpi.h"],
    "curand.h": ["libraries/random_host.h"],
    "curand_kernel.h": [f"libraries/random_{part}.h" for part in ("device", "mrg", "sobol", "poisson")],
}
_START = "#pragma once\n#include <cuComplex.h>\n#include <cuda_runtime.h>\nenum __simt_overload : int;\n"
_HALVES = "#include <cuda_bf16.h>\n#include <cuda_fp16.h>\n"


def generated_headers(library: Exports) -> dict[str, str]:
    """Returns each header's text by its name."""
    files = [*sorted((INCLUDE / "library").glob("[cdlt]*/*.h")), *(HEADERS / name for name in _LIBRARIES)]
    key = [*module_sources(__name__).values(), *(each.read_bytes() for each in files)]
    headers: dict[str, str] = marshal.loads(cached("declarations", key, partial(_all_headers, library)))
    return headers


def _all_headers(library: Exports) -> bytes:
    headers = {
        "simt_device_functions.h": _device_functions(library),
        "simt_properties.h": _properties(library),
    }
    headers |= {name: _header(library, name, files) for name, files in _LIBRARIES.items()}
    headers["simt_torch.h"] = _torch()
    return marshal.dumps({name: "".join(lines) for name, lines in headers.items()})


def _is_plain(type: DataType) -> bool:
    target = type.target if isinstance(type, PointerType) else type
    name = (target.unqualified or target).name
    return isinstance(target, NumberType) or name in ("void", "dim3") or bool(VECTOR.fullmatch(name))


def _prototype(name: str, number: int, export: Export) -> str:
    defaults = [""] * (len(export.parameters) - len(export.defaults)) + export.defaults
    pairs = zip(export.parameters, defaults, strict=True)
    parameters = ", ".join(passed.type.name + (default and f" = {default}") for passed, default in pairs)
    sides = "__host__ " * export.runs_on(Side.HOST) + "__device__ " * export.runs_on(Side.DEVICE)
    head = f"template <__simt_overload = __simt_overload({number})>"
    return f"{head} {sides}{export.result.type.name} {name}({parameters});\n"


def _public_names(library: Exports, files: Iterable[str]) -> list[str]:
    names = (name for file in files for name in library.names_in((file,)))
    return [name for name in dict.fromkeys(names) if not name.startswith(("__simt", "__builtin"))]


def _device_functions(library: Exports) -> Iterator[str]:
    for name in _public_names(library, _DEVICE_FILES):
        for number, export in enumerate(library.overloads(name)):
            is_plain = all(_is_plain(each.type) for each in (export.result, *export.parameters))
            if is_plain and name != "__syncthreads":  # which clang has built in
                yield _prototype(name, number, export)


def _header(library: Exports, header: str, files: list[str]) -> Iterator[str]:
    yield _START + _HALVES * header.startswith("cublas")
    yield (HEADERS / header).read_text("utf-8")
    names = _public_names(library, files)
    types = {name: type for name in names if (type := library.type(name))}
    for name, type in sorted(
        types.items(), key=lambda pair: (not isinstance(pair[1], EnumType), pair[1].name != pair[0])
    ):
        yield _definition(name, type)
    for name in names:
        yield from (_prototype(name, *each) for each in enumerate(library.overloads(name)))


def _torch() -> Iterator[str]:
    """Yields the library's own text, whose functions are for both sides and whose macros are private."""
    text = (INCLUDE / "library/torch/kernels.h").read_text("utf-8")
    yield f"#pragma once\n{_HALVES}#include <type_traits>\n#pragma clang force_cuda_host_device begin\n{text}"
    yield from (f"#undef {name}\n" for name in re.findall(r"#define (\w+)", text))
    yield "#pragma clang force_cuda_host_device end\n"


def _definition(name: str, type: DataType) -> str:
    if isinstance(type, EnumType) and type.name == name:
        listed = ", ".join(f"{each} = {value}" for each, value in type.enumerators.items())
        return f"enum {name} {{ {listed} }};\n"
    if isinstance(type, RecordType) and type.name == name:
        fields = "".join(f"{_declarator(each.type, each.name)}; " for each in type.fields)
        return f"struct alignas({type.alignment}) {name} {{ {fields}}};\n"
    if isinstance(type, PointerType) and isinstance(type.target, RecordType):
        return f"typedef struct {type.target.name} *{name};\n"
    return f"typedef {_declarator(type, name)};\n"


def _declarator(type: DataType, name: str) -> str:
    return (
        _declarator(type.element, f"{name}[{type.length}]")
        if isinstance(type, ArrayType)
        else f"__typeof__({type.name}) {name}"  # which suits a function's type too
    )


def _properties(library: Exports) -> Iterator[str]:
    record = library.type("cudaDeviceProp")
    assert isinstance(record, RecordType)
    yield f"PROPERTIES({record.size})\n"
    for field in record.fields:
        yield f"PROPERTY({field.name}, {field.offset}, {field.type.size})\n"
