"""The error for a file without a `main`, which lists its kernels with an example launch for each."""

import re
import shlex
from dataclasses import replace
from typing import TYPE_CHECKING

from simtdbg.base.errors import SimtdbgError, UsageError
from simtdbg.base.source import SourceFile
from simtdbg.ir.code import Function, Intrinsic, reachable
from simtdbg.ir.datatypes import ArrayType, DataType, EnumType, Field, NumberType, PointerType, RecordType
from simtdbg.ir.intrinsics import Builtin, Special
from simtdbg.ir.values import Constant, Static
from simtdbg.launch.numbers import accessor_rank, accessor_strides, format_of, is_opaque, plain_name, runs_of
from simtdbg.launch.templates import instantiate

if TYPE_CHECKING:
    from simtdbg.frontends import Compilation, KernelInfo

ELEMENTS, BLOCKS, THREADS = 1024, 4, 256
SIDE, SIDE_BLOCKS, SIDE_THREADS = 32, 2, 16  # for a kernel that works in two dimensions
_OUTPUT = re.compile(r"out|res|dst|dest|sum|hist|count|(^|_)[coy]$", re.IGNORECASE)


class NoMainError(UsageError):
    def __init__(self, name: str, compilation: "Compilation") -> None:
        kernels = _list_kernels(compilation)
        rest = f"; run one of its kernels with --launch:\n{kernels}" if kernels else " and no kernel"
        super().__init__(f"{name} has no main(){rest}")


def _list_kernels(compilation: "Compilation") -> str:
    lines = []
    for info in compilation.kernels():
        lines.append(f"  {info.span.file.name}:{info.span.line}: {info.name}{info.signature}")
        try:
            lines.append(f"    --launch {shlex.quote(example_launch(compilation, info))}")
        except SimtdbgError as error:
            lines.append(f"    no example: {error.message}" + (f" ({error.span})" if error.span else ""))
    return "\n".join(lines)


def example_launch(compilation: "Compilation", info: "KernelInfo") -> str:
    """Returns a launch that compiles. Whether its sizes suit the kernel is a guess."""
    kernel = instantiate(compilation, info)
    assert kernel.arguments
    is_flat = not _uses_second_dimension(kernel)
    threads = min(THREADS, kernel.max_threads or THREADS)
    settings = [str(ELEMENTS // threads), str(threads)]
    if not is_flat and threads == THREADS:
        settings = [f"dim3({side}, {side})" for side in (SIDE_BLOCKS, SIDE_THREADS)]
    dynamic = (each.data_type for each in reachable(kernel) if isinstance(each, Static) and each.dynamic)
    if sizes := [each.element.size for each in dynamic if isinstance(each, ArrayType)]:
        settings.append(str(ELEMENTS * max(sizes)))
    fields = kernel.arguments.fields
    is_overloaded = sum(each.name == info.name for each in compilation.kernels()) > 1
    sizes_given = sum(isinstance(each.type, NumberType) and not each.type.scalar.is_float for each in fields)
    count = ELEMENTS if is_flat and sizes_given < 2 else SIDE
    arguments = [_value(each, count, is_overloaded) for each in fields]
    example = (
        f"{kernel.name if info.required else info.name}<<<{', '.join(settings)}>>>({', '.join(arguments)})"
    )

    compilation.launch(SourceFile("the example", example))
    return example


def _uses_second_dimension(kernel: Function) -> bool:
    functions = (each for each in reachable(kernel) if isinstance(each, Function) and not each.library)
    return any(
        isinstance(each, Intrinsic)
        and each.builtin is Builtin.SPECIAL
        and isinstance(number := each.operands[0], Constant)
        and number.bits in (Special.THREAD_Y, Special.BLOCK_Y)
        for function in functions
        for each in function.instructions()
    )


def _value(field: Field, count: int, typed: bool = False) -> str:
    type = field.type
    if isinstance(type, PointerType):
        return _buffer(field.name, type.target, typed)
    if isinstance(type, EnumType):
        return f"({plain_name(type)}){next(iter(type.enumerators.values()), 0)}"
    if format := format_of(type):
        number = "true" if format.dtype.kind == "b" else "1.0" if format.is_float else str(count)
        number = "1" if format.dtype.itemsize == 1 and number == str(count) else number
        needs_cast = typed or isinstance(type, RecordType)
        return f"({plain_name(type)}){number}" if needs_cast else number
    if isinstance(type, RecordType) and (rank := accessor_rank(type)):
        shape = [1] * (rank - 2) + [SIDE, SIDE] if rank > 1 else [ELEMENTS]
        lists = (f"{{{', '.join(map(str, each))}}}" for each in (shape, accessor_strides(shape)))
        return f"{{{_value(replace(type.fields[0], name=field.name), count)}, {', '.join(lists)}}}"
    if isinstance(type, RecordType) and any(isinstance(each.type, PointerType) for each in type.fields):
        return f"{{{', '.join(_value(each, SIDE) for each in type.fields[: 1 if type.union else None])}}}"
    return "{}"


def _buffer(name: str, element: DataType, typed: bool) -> str:
    if is_opaque(element):
        return f"zeros<float>({ELEMENTS})" if plain_name(element) == "void" else "nullptr"
    is_output = not element.name.startswith("const ") and _OUTPUT.search(name)
    filler = "zeros" if is_output or not runs_of(element) else "arange"
    return f"{filler}{f'<{plain_name(element)}>' if typed else ''}({ELEMENTS})"
