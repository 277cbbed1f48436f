"""The arithmetic of tensor cores on a lane's registers.

Products are summed in doubles, and rounded once for each instruction. A GPU's order and rounding are not
specified.
"""

from collections.abc import Sequence

from simtdbg.frontends.ptx.builder import F32, F64, S32, S64, Value
from simtdbg.frontends.ptx.instructions import formats, integers
from simtdbg.frontends.ptx.types import B32, TYPES, Type
from simtdbg.ir.intrinsics import Builtin

FACTORS = "f16 bf16 tf32 f64 e4m3 e5m2 s8 u8 s4 u4"
SUMS = "f16 f32 f64 s32"


def register_type(type: Type) -> Type:
    """Returns the type of a register that holds elements of a matrix."""
    return type if type.name in ("f32", "f64", "s32") else B32


def per_register(type: Type) -> int:
    return max(32 // type.bits, 1)


def elements(type: Type, registers: Sequence[Value]) -> list[Value]:
    """Returns the numbers in some registers as doubles."""
    if type.name in ("f32", "f64", "s32"):
        return [each.to(F64) for each in registers]
    if type.name[0] in "su":
        return [x.to(F64) for each in registers for x in integers.parts(each, type.bits, type.is_signed)]
    shifts = range(0, 32, type.bits)
    return [formats.decode(type, each >> at if at else each).to(F64) for each in registers for at in shifts]


def registers_of(type: Type, sums: Sequence[Value], saturates: bool) -> list[Value]:
    if type.name == "s32":
        whole = (each.to(S64) for each in sums)
        return [(integers.clamped(each, 32, True) if saturates else each).to(S32) for each in whole]
    if type.name == "f16":
        halves = [formats.encode(type, each) for each in sums]
        return [formats.pack(TYPES["f16x2"], halves[at : at + 2]) for at in range(0, len(halves), 2)]
    return [each.to(F32 if type.name == "f32" else F64) for each in sums]


def add_products(before: Sequence[Value], rows: Sequence[Value], columns: Sequence[Value]) -> list[Value]:
    """Returns a lane's two sums in an 8 x 8 tile, given its elements of the tile's rows of A and
    columns of B.
    """
    sums = []
    for odd, total in enumerate(before):
        for a, b in zip(rows, columns, strict=True):
            (total,) = total.builder.intrinsic(Builtin.MMA, -1, a, b, total, odd)
        sums.append(total)
    return sums
