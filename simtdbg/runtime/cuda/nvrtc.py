"""NVRTC's handlers. They compile with the CUDA front end, so the debugger and the findings show the source.

What a program gets as PTX is a comment that holds the source and its options. It can be saved and loaded like
PTX.
"""

import json
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from enum import IntEnum
from pathlib import Path

from simtdbg.base.errors import CompileError, UndefinedError, UnsupportedError
from simtdbg.base.inputs import InputFiles
from simtdbg.base.source import SourceFile
from simtdbg.frontends import Compilation, CompileOptions, compile_files
from simtdbg.passes.float_modes import FloatOptions
from simtdbg.runtime.c_types import Handle, Int, Pointer
from simtdbg.runtime.calls import Call, runtime_call
from simtdbg.runtime.cuda.header_tables import enumerators
from simtdbg.runtime.state import RuntimeSource

IMAGE_MARK = "// Compiled by simtdbg's NVRTC from: "
_OPTION = re.compile(
    r"--?(D|U|I|define-macro|undefine-macro|include-path|arch|gpu-architecture|std|fmad|ftz|prec-div"
    r"|prec-sqrt)[= ]?(.*)",
    re.S,
)
_SHORT = {"define-macro": "D", "undefine-macro": "U", "include-path": "I", "gpu-architecture": "arch"}


class _Result(IntEnum):
    INVALID_INPUT = 3
    INVALID_PROGRAM = 4
    COMPILATION = 6
    NAME_AFTER_COMPILATION = 8
    NAME_BEFORE_COMPILATION = 9
    NAME_NOT_VALID = 10


class _Files(InputFiles):
    """The headers that a program gave as text, and the disk unless it may open no file."""

    def __init__(self, headers: dict[str, str], has_disk: bool) -> None:
        self._headers = {os.path.normpath(name): text.encode() for name, text in headers.items()}
        self.is_sealed = not has_disk

    def is_file(self, path: Path | str) -> bool:
        return os.path.normpath(path) in self._headers or (not self.is_sealed and super().is_file(path))

    def size(self, path: Path | str) -> int:
        given = self._headers.get(os.path.normpath(path))
        return super().size(path) if given is None else len(given)

    def read(self, path: Path | str) -> bytes:
        given = self._headers.get(os.path.normpath(path))
        return super().read(path) if given is None else given


def files_for(call: Call, headers: dict[str, str]) -> InputFiles:
    return _Files(headers, call.system.process.files_allowed)


def _source_of(image: str) -> RuntimeSource:
    try:
        name, text, headers, options, names = json.loads(image.removeprefix(IMAGE_MARK))
        pairs = tuple((str(each), str(content)) for each, content in headers)
        return RuntimeSource(str(name), str(text), pairs, tuple(map(str, options)), tuple(map(str, names)))
    except (ValueError, TypeError):
        raise CompileError("what NVRTC gave has been changed") from None


def is_image(text: str) -> bool:
    return text.startswith(IMAGE_MARK)


def is_lto(image: str) -> bool:
    return any(each.lstrip("-") in ("dlto", "dlink-time-opt") for each in _source_of(image).options)


def _image_of(source: RuntimeSource) -> str:
    return f"{IMAGE_MARK}{json.dumps(source[:5])}\n"


def with_options(image: str, options: Sequence[str]) -> str:
    source = _source_of(image)
    return _image_of(source._replace(options=(*source.options, *options)))


def kernel_names(compilation: Compilation, images: Sequence[str]) -> list[str]:
    """Returns the kernels that are no templates, and the instances that name expressions ask for."""
    kernels = compilation.kernels()
    templates = {each.name for each in kernels if each.is_template}
    expressions = (_lowered(each) for image in images for each in _source_of(image).names)
    asked = (each for each in expressions if each.partition("<")[0].strip() in templates)
    names = [each.name for each in kernels if not each.is_template]
    return [*(each for each in names if names.count(each) == 1), *asked]


def _lowered(expression: str) -> str:
    return expression.strip().removeprefix("&").strip()


def compile_images(call: Call, images: Sequence[str]) -> tuple[Compilation, FloatOptions]:
    """Compiles the sources of some images as one program."""
    per_file, floats = dict[SourceFile, CompileOptions](), set[FloatOptions]()
    for number, source in enumerate(map(_source_of, images), 1):
        name = source.name if source.name.endswith((".cu", ".cuh")) else f"{source.name}.cu"
        if any(each.name == name for each in per_file):  # the debugger tells files apart by their names
            name = f"{name.rpartition('.')[0]}-{number}.cu"
        per_file[SourceFile(name, source.text)], own = _options_of(call, source)
        floats.add(own)
    if len(floats) > 1:
        raise UnsupportedError("linking modules that were compiled with different floating-point options")
    options = max(per_file.values(), key=lambda each: each.cuda_arch)
    return compile_files([*per_file], replace(options, per_file=per_file)), floats.pop()


def _options_of(call: Call, source: RuntimeSource) -> tuple[CompileOptions, FloatOptions]:
    given = dict[str, list[str]]()
    for found in filter(None, map(_OPTION.fullmatch, source.options)):
        given.setdefault(_SHORT.get(found[1], found[1]), []).append(found[2])
    macros = (each.partition("=") for each in given.get("D", ()))
    architecture = re.search(r"\d{2,3}", "".join(given.get("arch", ())[-1:]))
    options = CompileOptions(
        include_dirs=[Path(), *map(Path, given.get("I", ()))],
        defines={"__CUDACC_RTC__": "1"} | {name: value if equals else "1" for name, equals, value in macros},
        undefines=given.get("U", ()),
        cuda_arch=10 * int(architecture[0]) if architecture else call.machine.device.cuda_arch,
        cplusplus="202002L" if "c++20" in given.get("std", ()) else None,
        relaxed_constexpr=True,
        files=files_for(call, dict(source.headers)),
    )
    is_fast = any(each.lstrip("-") == "use_fast_math" for each in source.options)

    def is_on(option: str, usually: bool) -> bool:
        return given[option][-1] in ("true", "1") if option in given else usually

    precise = is_on("prec-div", not is_fast), is_on("prec-sqrt", not is_fast)
    return options, FloatOptions(is_on("fmad", True), is_on("ftz", is_fast), *precise, is_fast)


def _text(call: Call, pointer: int) -> str:
    return call.memory.string(pointer).decode(errors="replace").replace("\r\n", "\n")


def _texts(call: Call, pointer: int, count: int) -> tuple[str, ...]:
    return tuple(_text(call, each) for each in call.load(pointer, f"{count}Q")) if count > 0 else ()


@runtime_call("nvrtcCreateProgram")
def create_program(
    call: Call, result: Pointer, text: Pointer, name: Pointer, count: Int, headers: Pointer, names: Pointer
) -> int:
    if not result or not text or count < 0 or (count and not (headers and names)):
        return _Result.INVALID_INPUT if result else _Result.INVALID_PROGRAM
    pairs = tuple(zip(_texts(call, names, count), _texts(call, headers, count), strict=True))
    handle, title = call.state.new_handle(), (_text(call, name) if name else "") or "default_program"
    call.state.runtime_sources[handle] = RuntimeSource(title, _text(call, text), pairs)
    call.store(result, "Q", handle)
    return 0


@runtime_call("nvrtcDestroyProgram")
def destroy_program(call: Call, place: Pointer) -> int:
    if not place or not call.state.runtime_sources.pop(call.load(place, "Q")[0], None):
        return _Result.INVALID_PROGRAM
    call.store(place, "Q", 0)
    return 0


@runtime_call("nvrtcAddNameExpression")
def add_name(call: Call, handle: Handle, expression: Pointer) -> int:
    source = call.state.runtime_sources.get(handle)
    if source is None or source.image:
        return _Result.NAME_AFTER_COMPILATION if source else _Result.INVALID_PROGRAM
    call.state.runtime_sources[handle] = source._replace(names=(*source.names, _text(call, expression)))
    return 0


@runtime_call("nvrtcCompileProgram")
def compile_program(call: Call, handle: Handle, count: Int, options: Pointer) -> int:
    if handle not in call.state.runtime_sources:
        return _Result.INVALID_PROGRAM
    source = call.state.runtime_sources[handle]._replace(
        options=_texts(call, options, count), image="", log=""
    )
    image = _image_of(source)
    try:
        compilation, _ = compile_images(call, [image])
        for name in kernel_names(compilation, [image]):
            with suppress(UndefinedError):  # a link may bring it
                compilation.kernel(name)
    except CompileError as error:
        call.state.runtime_sources[handle] = source._replace(log=f"{error}\n")
        return _Result.COMPILATION
    call.state.runtime_sources[handle] = source._replace(image=image)
    return 0


@runtime_call("nvrtcGetLoweredName")
def get_lowered_name(call: Call, handle: Handle, expression: Pointer, result: Pointer) -> int:
    source, asked = call.state.runtime_sources.get(handle), _text(call, expression)
    if source is None or not source.image:
        return _Result.NAME_BEFORE_COMPILATION if source else _Result.INVALID_PROGRAM
    if asked not in source.names:
        return _Result.NAME_NOT_VALID
    call.store(result, "Q", call.static_string(_lowered(asked).encode()))
    return 0


@runtime_call("nvrtc_output")
def get_output(call: Call, handle: Handle, kind: Int, text: Pointer, size: Pointer) -> int:
    """`kind` is 0 for the code, 1 for the log, and 2 for LTO-IR, of which there is none without -dlto."""
    source = call.state.runtime_sources.get(handle)
    if source is None or not (text or size):
        return _Result.INVALID_INPUT if source else _Result.INVALID_PROGRAM
    data = (source.log if kind == 1 else source.image).encode() + b"\0"
    if kind == 2 and not (source.image and is_lto(source.image)):
        data = b""
    call.memory.write(text or size, data if text else len(data).to_bytes(8, "little"))
    return 0


@runtime_call("nvrtcGetErrorString")
def describe_result(call: Call, status: Int) -> int:
    known = enumerators("cuda/nvrtc.h").get(status)
    return call.static_string(known.name.encode() if known else b"NVRTC_ERROR unknown")
