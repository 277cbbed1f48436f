"""Finds what a kernel uses that the chosen chip did not have. It runs all the same, and the user is told."""

from collections.abc import Iterator
from pathlib import PurePath
from typing import NamedTuple

from simtdbg.base.source import Span
from simtdbg.devices.model import Device, Feature
from simtdbg.ir import code
from simtdbg.ir.code import Function, Instruction
from simtdbg.ir.intrinsics import EXCHANGE, Builtin
from simtdbg.ir.operations import Mode
from simtdbg.ir.scalars import Scalar
from simtdbg.ir.values import Register, Space, Static

_DESCRIPTIONS = {
    Feature.DOUBLE: "double precision",
    Feature.FMA: "fused multiply-add",
    Feature.SHARED_MEMORY: "shared memory",
    Feature.BARRIER: "block barriers",
    Feature.BARRIER_COUNT: "barriers that count or vote",
    Feature.ATOMIC: "atomics",
    Feature.FLOAT_ATOMIC: "atomic addition of floats",
    Feature.DOUBLE_ATOMIC: "atomic addition of doubles",
    Feature.VOTE: "warp votes",
    Feature.SHUFFLE: "warp shuffles",
    Feature.MATCH: "warp match instructions",
    Feature.PRINTF: "printf in kernels",
    Feature.HEAP: "malloc or new in kernels",
    Feature.CALL_STACK: "recursion or function pointers",
    Feature.TENSOR_CORE: "tensor cores",
}
_BY_BUILTIN = {
    Builtin.BARRIER: Feature.BARRIER,
    Builtin.BARRIER_COUNT: Feature.BARRIER_COUNT,
    Builtin.BALLOT: Feature.VOTE,
    Builtin.MATCH: Feature.MATCH,
    Builtin.ALLOCATE: Feature.HEAP,
    **{builtin: Feature.SHUFFLE for builtin in Builtin if builtin.spelling.startswith("shuffle")},
}
_TENSOR_CORES = "tensor cores"
# What a GPU does in hardware and the library does in software, by the name of the library's file.
_EMULATED = {"wmma": _TENSOR_CORES, "textures": "textures"} | dict.fromkeys(
    ("halves", "fp8"), "narrow floats"
)
# How the library goes about its work is not the user's choice.
_INCIDENTAL = (Feature.DOUBLE, Feature.FMA, Feature.CALL_STACK)


class Note(NamedTuple):
    feature: Feature
    message: str
    span: Span  # of its first use, in the user's code


def feature_notes(kernel: Function, device: Device) -> list[Note]:
    """Returns a note for each feature that the kernel, or anything that it calls, uses and `device` lacks."""
    first_use: dict[Feature, Span] = {}
    if device.lacks:
        for feature, span in _uses(kernel):
            first_use.setdefault(feature, span)
    return [
        Note(feature, f"the {device.name} had no {_DESCRIPTIONS[feature]}; simtdbg runs this anyway", span)
        for feature, span in first_use.items()
        if feature in device.lacks
    ]


def emulated_by(instruction: Instruction) -> str | None:
    """Names the hardware that an instruction emulates, by itself or by a call into the library."""
    if isinstance(instruction, code.Intrinsic) and instruction.builtin is Builtin.MMA:
        return _TENSOR_CORES
    inlined = [each.span.file for each in instruction.origin.chain()] if instruction.origin else []
    if any(file.library and PurePath(file.name).stem == "wmma" for file in inlined):
        return _TENSOR_CORES
    if isinstance(instruction, code.Call) and isinstance(callee := instruction.operands[0], Function):
        return _EMULATED.get(PurePath(callee.span.file.name).stem) if callee.library else None
    return None


def _uses(kernel: Function) -> Iterator[tuple[Feature, Span]]:
    seen = {kernel}
    calls = [(kernel, kernel.span, frozenset(seen))]  # each with the user's call, and the callers
    for function, called_at, stack in calls:
        for instruction in function.instructions():
            span = called_at if instruction.span.file.library else instruction.span
            for feature in _features(instruction):
                if not function.library or feature not in _INCIDENTAL:
                    yield feature, span
            if isinstance(instruction, code.Call) and isinstance(callee := instruction.operands[0], Function):
                if callee in stack and not callee.library:
                    yield Feature.CALL_STACK, span
                elif callee not in seen and not emulated_by(instruction):
                    seen.add(callee)
                    calls.append((callee, span, stack | {callee}))


def _features(instruction: Instruction) -> Iterator[Feature]:
    if any(isinstance(each, Static) and each.space is Space.SHARED for each in instruction.operands):
        yield Feature.SHARED_MEMORY
    if emulated_by(instruction) == _TENSOR_CORES:
        yield Feature.TENSOR_CORE
        return
    match instruction:
        case code.Compute(operation=operation):
            # A float passed to printf is widened without anyone asking for doubles.
            if operation.type is Scalar.F64:
                yield Feature.DOUBLE
            if operation.name == "fma" and Mode.FUSED not in instruction.mode:
                yield Feature.FMA
        case code.Atomic():
            yield Feature.ATOMIC
            if instruction.type.is_float and instruction.name != EXCHANGE:
                yield Feature.DOUBLE_ATOMIC if instruction.type is Scalar.F64 else Feature.FLOAT_ATOMIC
        case code.Intrinsic(builtin=builtin) if builtin in _BY_BUILTIN:
            yield _BY_BUILTIN[builtin]
        case code.RuntimeCall(name="device_printf"):
            yield Feature.PRINTF
        case code.Call() if isinstance(instruction.operands[0], Register):
            yield Feature.CALL_STACK
