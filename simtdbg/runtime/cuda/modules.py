"""The driver API's modules and tensor maps. A module is PTX, or what `nvrtc.py` has made."""

import json
import struct
import threading
from collections.abc import Sequence
from pathlib import PurePath
from weakref import WeakKeyDictionary

from simtdbg.base.errors import CompileError, UnsupportedError
from simtdbg.base.source import SourceFile
from simtdbg.frontends import (
    MAX_SOURCE_SIZE,
    Compilation,
    CompileOptions,
    UntypedCompilation,
    compile_files,
    too_large,
)
from simtdbg.ir import tensor_maps
from simtdbg.ir.code import Function, reachable
from simtdbg.ir.values import Static
from simtdbg.passes.float_modes import FloatOptions
from simtdbg.passes.pipeline import prepare
from simtdbg.runtime.c_types import Handle, Int, Pointer, Size, Unsigned
from simtdbg.runtime.calls import ApiError, Call, Status, require, runtime_call
from simtdbg.runtime.cuda import nvrtc
from simtdbg.runtime.cuda.header_tables import enumerators

_BINARIES = (b"\x7fELF", b"\x50\xed\x55\xba", b"\xb1\x43\x62\x46")  # a cubin, a fat binary, and its wrapper
_LINKED_MARK = "// Linked by simtdbg from: "
_PTX_INPUT = 1  # of `CUjitInputType`
_PTX_ELEMENTS = {8: 9, 9: 10, 10: 8}  # where the driver and PTX number a tensor's types differently

# By the program's entry. A replay must find the functions that are linked already, and a new run those that
# have breakpoints.
_compiled: WeakKeyDictionary[Function, dict[object, tuple[Compilation, FloatOptions]]] = WeakKeyDictionary()
_preparing = threading.Lock()


def _module(call: Call, handle: int) -> tuple[Compilation, FloatOptions]:
    require(handle in call.state.modules, "there is no such module", Status.INVALID_RESOURCE_HANDLE)
    known, (name, text) = (
        _compiled.setdefault(call.machine.linker.program_functions[0], {}),
        call.state.modules[handle],
    )
    if (handle, text) not in known:
        known[handle, text] = compile_parts(call, _parts_of(name, text))
    return known[handle, text]


def compile_parts(call: Call, parts: Sequence[tuple[str, str]]) -> tuple[Compilation, FloatOptions]:
    """Compiles files of PTX, or else images of NVRTC, as one module. Each part is a name and a text."""
    images = [text for _, text in parts if nvrtc.is_image(text)]
    if not images:
        options = CompileOptions(files=nvrtc.files_for(call, {}))
        return compile_files([SourceFile(*each) for each in parts], options), FloatOptions()
    if len(images) < len(parts):
        raise UnsupportedError("linking what simtdbg's NVRTC or nvcc has made with real PTX")
    return nvrtc.compile_images(call, images)


def linked_image(parts: Sequence[tuple[str, str]]) -> str:
    """Returns an image that only simtdbg can load: its inputs, as text."""
    return _LINKED_MARK + json.dumps([each for part in parts for each in _parts_of(*part)])


def _parts_of(name: str, text: str) -> list[tuple[str, str]]:
    """Returns the names and the texts of the files that an image is made of."""
    if not text.startswith(_LINKED_MARK):
        return [(name, text)]
    try:
        (first, *rest) = json.loads(text.removeprefix(_LINKED_MARK))
        return [(_ptx_name(str(each)), str(part)) for each, part in (first, *rest)]
    except (ValueError, TypeError):
        raise CompileError("what the link gave has been changed") from None


def _ptx_name(name: str) -> str:
    return name if PurePath(name).suffix == ".ptx" else f"{name}.ptx"


def read_image(call: Call, data: bytes, path: int, default_name: str) -> tuple[str, str]:
    if data.startswith(_BINARIES):
        raise UnsupportedError("a module of machine code; build it with nvcc -ptx")
    name = _ptx_name(call.memory.string(path).decode(errors="replace") if path else default_name)
    if len(data) > MAX_SOURCE_SIZE:
        raise too_large(name, None)
    return name, data.decode("utf-8-sig", "replace").replace("\r\n", "\n")


@runtime_call("cuModuleLoadData")
def load_module(call: Call, result: Pointer, image: Pointer, path: Pointer) -> None:
    require(image, "the image is null")
    handle = call.state.new_handle()
    call.state.modules[handle] = read_image(call, call.memory.string(image), path, f"module{handle}")
    try:
        _module(call, handle)
    except CompileError as error:
        del call.state.modules[handle]
        raise ApiError(Status.INVALID_PTX, f"{error.span}: {error.message}") from None
    call.answer(result, "Q", handle)


def _inputs_of(call: Call, link: int) -> tuple[tuple[str, str], ...]:
    require(
        link in call.state.links,
        "the link was never created, or is destroyed",
        Status.INVALID_RESOURCE_HANDLE,
    )
    return call.state.links[link]


@runtime_call("cuLinkCreate")
def create_link(call: Call) -> int:
    call.state.links[handle := call.state.new_handle()] = ()
    return handle


@runtime_call("cuLinkAddData")
def add_to_link(
    call: Call,
    handle: Handle,
    type: Unsigned,
    image: Pointer,
    size: Size,
    path: Pointer,
    log: Pointer,
    room: Unsigned,
) -> None:
    require(image and size, "the data is null or empty")
    inputs = _inputs_of(call, handle)
    name, text = read_image(call, call.memory.string(image, size), path, f"input{handle}-{len(inputs)}")
    if not nvrtc.is_image(text):
        if type != _PTX_INPUT:
            raise UnsupportedError("linking another kind of input than PTX")
        try:
            compile_parts(call, [(name, text)])
        except CompileError as error:
            reason = f"{error.span}: {error.message}"
            if log and room:
                call.memory.write(log, reason.encode()[: room - 1] + b"\0")
            raise ApiError(Status.INVALID_PTX, reason) from None
    call.state.links[handle] = (*inputs, (name, text))


@runtime_call("cuLinkComplete")
def complete_link(call: Call, handle: Handle, result: Pointer, size: Pointer) -> None:
    inputs = _inputs_of(call, handle)
    require(inputs, "nothing has been added")
    image = linked_image(inputs).encode()
    call.answer(result, "Q", call.static_string(image))
    if size:
        call.store(size, "Q", len(image) + 1)


@runtime_call("cuLinkDestroy")
def destroy_link(call: Call, handle: Handle) -> None:
    _inputs_of(call, handle)
    del call.state.links[handle]


@runtime_call("cuModuleUnload")
def unload_module(call: Call, handle: Handle) -> None:
    _module(call, handle)
    del call.state.modules[handle]


@runtime_call("cuModuleGetFunction")
def get_function(call: Call, result: Pointer, handle: Handle, name: Pointer) -> None:
    (compilation, floats), wanted = _module(call, handle), call.memory.string(name).decode(errors="replace")
    try:
        kernel = compilation.kernel(wanted)
    except CompileError as error:
        if error.span and error.span.file in compilation.files:
            raise
        raise ApiError(Status.NOT_FOUND, error.message) from None
    with _preparing:
        prepare(kernel, floats=floats)
    call.answer(result, "Q", call.machine.kernel(kernel).pointer)


@runtime_call("cuModuleGetGlobal")
def get_variable(call: Call, result: Pointer, size: Pointer, handle: Handle, name: Pointer) -> None:
    (compilation, floats), wanted = _module(call, handle), call.memory.string(name).decode(errors="replace")
    if isinstance(compilation, UntypedCompilation):
        found = compilation.variable(wanted)
    else:
        names = nvrtc.kernel_names(compilation, [text for _, text in _parts_of(*call.state.modules[handle])])
        items = reachable(*map(compilation.kernel, names))
        found = next((each for each in items if isinstance(each, Static) and each.name == wanted), None)
    if found is None:
        raise ApiError(Status.NOT_FOUND, f"the module has no variable '{wanted}'")
    with _preparing:
        prepare(found, floats=floats)
    call.machine.linker.link(found)
    address = call.machine.memory.copy_on(call.gpu, call.machine.linker.pointer_to(found))
    for pointer, value in ((result, address), (size, found.data_type.size)):
        if pointer:
            call.store(pointer, "Q", value)


@runtime_call("list_arguments")
def list_arguments(call: Call, function: Pointer, packed: Pointer, result: Pointer) -> int:
    """Stores a pointer to each of a kernel's packed arguments, and returns the size of that list."""
    kernel = call.machine.kernel_at(function)
    fields = kernel.function.arguments.fields if kernel and kernel.function.arguments else []
    listed = struct.pack(f"{len(fields) + 1}Q", *(packed + each.offset for each in fields), 0)
    if result:
        call.memory.write(result, listed)
    return len(listed)


@runtime_call("cuGetErrorName", "cuGetErrorString")
def describe_result(call: Call, status: Int, result: Pointer) -> None:
    known = enumerators("cuda/driver_types.h", "cudaError_enum").get(status)
    if known is None:
        call.answer(result, "Q", 0)
        raise ApiError(Status.INVALID_VALUE, f"{status} is no status")
    words = known.name.removeprefix("CUDA_ERROR_").replace("_", " ").lower()
    alike = enumerators("cuda/errors.h").get(status) if status in (0, 1, 2) else None
    text = known.name if call.request.name == "cuGetErrorName" else alike.comment if alike else words
    call.answer(result, "Q", call.static_string(text.encode()))


@runtime_call("cuTensorMapEncodeTiled")
def encode_tensor_map(
    call: Call,
    result: Pointer,
    type: Unsigned,
    rank: Unsigned,
    address: Pointer,
    shape_at: Pointer,
    strides_at: Pointer,
    box_at: Pointer,
    steps_at: Pointer,
    interleave: Unsigned,
    swizzle: Unsigned,
    fill: Unsigned,
) -> None:
    require(1 <= rank <= tensor_maps.MAX_RANK, f"a tensor cannot have {rank} dimensions")
    require(type < len(tensor_maps.ELEMENT_SIZES) and swizzle <= 3, "the type or the swizzle is unknown")
    element = _PTX_ELEMENTS.get(type, type)
    shape, box, steps = (
        call.load(shape_at, f"{rank}Q"),
        call.load(box_at, f"{rank}I"),
        call.load(steps_at, f"{rank}I"),
    )
    strides = call.load(strides_at, f"{rank - 1}Q") if rank > 1 else ()
    row = box[0] * tensor_maps.ELEMENT_SIZES[element]
    require(not address % 16, "the tensor's address is not a multiple of 16")
    require(all(0 < each < 1 << 32 for each in shape), f"the tensor cannot have the shape {shape}")
    require(
        all(not each % 16 and each < 1 << 40 for each in strides),
        f"the strides {strides} must be multiples of 16",
    )
    require(all(0 < each <= 256 for each in box), f"each side of the box {box} must be from 1 to 256")
    require(all(0 < each <= 8 for each in steps), f"each of the element strides {steps} must be from 1 to 8")
    require(interleave or not row % 16, f"a row of the box has {row} bytes, which is no multiple of 16")
    require(
        interleave or not swizzle or row <= 16 << swizzle, f"a row of {row} bytes is wider than its swizzle"
    )
    encoded = tensor_maps.encode(address, element, shape, strides, box, steps, (swizzle, fill, interleave))
    call.answer(result, f"{tensor_maps.SIZE}s", encoded)
