"""The handlers of nvJitLink. They fail with the statuses that version 12.8 gives."""

import re
from collections.abc import Callable
from enum import IntEnum
from typing import NoReturn

from simtdbg.base.errors import CompileError, SimtdbgError, UndefinedError, UnsupportedError
from simtdbg.runtime.c_types import Handle, Int, Pointer, Size, Unsigned
from simtdbg.runtime.cuda import modules, nvrtc
from simtdbg.runtime.libraries.calls import LibraryCall, LibraryError, library_call, require
from simtdbg.runtime.state import JitLink


class Status(IntEnum):
    NVJITLINK_ERROR_UNRECOGNIZED_OPTION = 1
    NVJITLINK_ERROR_MISSING_ARCH = 2
    NVJITLINK_ERROR_INVALID_INPUT = 3
    NVJITLINK_ERROR_PTX_COMPILE = 4
    NVJITLINK_ERROR_NVVM_COMPILE = 5
    NVJITLINK_ERROR_INTERNAL = 6
    NVJITLINK_ERROR_UNRECOGNIZED_INPUT = 8


class Input(IntEnum):
    CUBIN = 1
    PTX = 2
    LTOIR = 3
    FATBIN = 4
    OBJECT = 5
    LIBRARY = 6
    INDEX = 7
    ANY = 10


INVALID = Status.NVJITLINK_ERROR_INVALID_INPUT
_OPTION = re.compile(
    r"""(?sx) -( time | verbose | lto | ptx | O[03] | g | lineinfo | optimize-unused-variables | no-cache
    | device-stack-protector | ( arch | maxrregcount | ftz | prec-div | prec-sqrt | fma | kernels-used
    | variables-used | Xptxas | split-compile(-extended)? | jump-table-density ) =.* )"""
)
_EMPTY = ("empty.ptx", ".version 8.0\n.target sm_50\n.address_size 64\n")


def link_call(name: str) -> Callable[[Callable[..., None]], Callable[..., int]]:
    return library_call(f"jit_link_{name}", Status.NVJITLINK_ERROR_INTERNAL)


def _find(own: LibraryCall, handle: int) -> JitLink:
    require(handle in own.call.state.jit_links, INVALID, "the link was never created, or is destroyed")
    return own.call.state.jit_links[handle]


def _fail(own: LibraryCall, handle: int, status: Status, why: str | SimtdbgError) -> NoReturn:
    """Fails the call, and adds the reason to the link's log."""
    link, reason = _find(own, handle), why if isinstance(why, str) else f"{why.span}: {why.message}"
    own.call.state.jit_links[handle] = link._replace(log=f"{link.log}{reason}\n")
    raise LibraryError(status, reason)


@link_call("create")
def create(own: LibraryCall, result: Pointer, count: Unsigned, words: Pointer) -> None:
    """The link exists even if its options are wrong, so that its log can be read."""
    call = own.call
    require(result and (words or not count), INVALID, "a pointer is null")
    pointers = call.load(words, f"{count}Q")
    options = tuple(call.memory.string(each).decode(errors="replace") for each in pointers)
    call.state.jit_links[handle := call.state.new_handle()] = JitLink(options)
    call.store(result, "Q", handle)
    for unknown in (each for each in options if not _OPTION.fullmatch(each)):
        _fail(own, handle, Status.NVJITLINK_ERROR_UNRECOGNIZED_OPTION, f"unrecognized option: {unknown}")
    if not any(each.startswith("-arch=") for each in options):
        _fail(own, handle, Status.NVJITLINK_ERROR_MISSING_ARCH, "-arch=sm_NN is not among the options")
    if "-ptx" in options and "-lto" not in options:
        _fail(own, handle, INVALID, "-ptx needs -lto")
    if "-ptx" not in options and any(each.startswith("-arch=compute") for each in options):
        _fail(own, handle, INVALID, "-arch=compute_NN needs -ptx")


@link_call("destroy")
def destroy(own: LibraryCall, place: Pointer) -> None:
    (handle,) = own.call.load(place, "Q") if place else (0,)
    _find(own, handle)
    del own.call.state.jit_links[handle]
    own.call.store(place, "Q", 0)


def _types_of(text: str) -> set[Input]:
    """Returns the types under which an input may be given. A fat binary may hold LTO-IR."""
    if nvrtc.is_image(text):
        return {Input.FATBIN, *([Input.LTOIR] if nvrtc.is_lto(text) else [Input.PTX, Input.CUBIN])}
    return {Input.PTX} if re.search(r"(?m)^\s*\.version\s", text) else set()


@link_call("add")
def add(own: LibraryCall, handle: Handle, type: Int, data: Pointer, size: Size, path: Pointer) -> None:
    call, link = own.call, _find(own, handle)
    if type in (Input.OBJECT, Input.LIBRARY, Input.INDEX):
        raise UnsupportedError(f"linking NVJITLINK_INPUT_{Input(type).name}")
    if not (data and size):
        _fail(own, handle, INVALID, "the input is empty, or cannot be read")
    name, text = modules.read_image(call, call.memory.string(data, size), path, f"input{len(link.inputs)}")
    try:
        types = _types_of(text)
        if types == {Input.PTX}:
            modules.compile_parts(call, [(name, text)])
    except CompileError as error:
        _fail(own, handle, Status.NVJITLINK_ERROR_PTX_COMPILE, error)
    if type == Input.ANY and not types:
        _fail(own, handle, Status.NVJITLINK_ERROR_UNRECOGNIZED_INPUT, "the input is of no known type")
    if type != Input.ANY and type not in types:
        _fail(own, handle, INVALID, f"the input is not of type {type}")
    if Input.LTOIR in types and "-lto" not in link.options:
        _fail(own, handle, Status.NVJITLINK_ERROR_INTERNAL, "LTO-IR needs the option -lto")
    has_lto_input = link.has_lto_input or Input.LTOIR in types or type == Input.FATBIN
    call.state.jit_links[handle] = link._replace(
        inputs=(*link.inputs, (name, text)), has_lto_input=has_lto_input
    )


@link_call("complete")
def complete(own: LibraryCall, handle: Handle) -> None:
    link = _find(own, handle)
    is_lto, internal = "-lto" in link.options, Status.NVJITLINK_ERROR_INTERNAL
    if is_lto and not link.has_lto_input:
        _fail(own, handle, Status.NVJITLINK_ERROR_NVVM_COMPILE, "-lto is given, but no input is LTO-IR")
    floats = [each.replace("-fma=", "-fmad=") for each in link.options if re.match("-(ftz|prec|fma)", each)]
    parts = [
        (name, nvrtc.with_options(text, floats) if is_lto and nvrtc.is_image(text) else text)
        for name, text in link.inputs or [_EMPTY]
    ]
    try:
        compilation, _ = modules.compile_parts(own.call, parts)
        for name in nvrtc.kernel_names(compilation, [text for _, text in parts if nvrtc.is_image(text)]):
            compilation.kernel(name)
    except UndefinedError as error:
        _fail(own, handle, Status.NVJITLINK_ERROR_PTX_COMPILE if is_lto else internal, error)
    except CompileError as error:
        _fail(own, handle, Status.NVJITLINK_ERROR_NVVM_COMPILE if is_lto else internal, error)
    own.call.state.jit_links[handle] = link._replace(image=modules.linked_image(parts))


@link_call("output")
def get_output(own: LibraryCall, handle: Handle, what: Pointer, target: Pointer, size: Pointer) -> None:
    link, kind = _find(own, handle), own.call.memory.string(what)
    text = {b"ErrorLog": link.log, b"InfoLog": ""}.get(kind, link.image)
    require(
        target or size or (kind.endswith(b"Log") and not text), INVALID, "the pointer for its result is null"
    )
    if kind.startswith(b"Linked"):
        gives_ptx = "-ptx" in link.options
        require(gives_ptx or kind != b"LinkedPtx", INVALID, "the link was not created with -ptx")
        require(
            not gives_ptx or kind != b"LinkedCubin", Status.NVJITLINK_ERROR_INTERNAL, "-ptx makes no cubin"
        )
        require(text, Status.NVJITLINK_ERROR_INTERNAL, "the link is not complete")
    data = text.encode() + b"\0" * bool(text)
    own.call.memory.write(target or size, len(data).to_bytes(8, "little") if size else data)
