"""Translates the PTX instructions that several threads run together, such as shuffles and barriers."""

from simtdbg.frontends.cuda.ptx.translator import LANE, Instructions, Translator, split


def _barrier(t: Translator) -> str:
    t.take("aligned", "cta")
    if t.take("sync") and t.take("warp"):
        return f"__syncwarp({t.read(t.operands[0], 'u32')})"
    if len(t.operands) != 1:
        raise ValueError  # only part of the block takes part
    return "__syncthreads()"


def _shuffle(t: Translator) -> str:
    t.take("sync")
    mode = {"idx": "", "up": "_up", "down": "_down", "bfly": "_xor"}[t.take("idx", "up", "down", "bfly")]
    control = t.number(t.operands[3])
    if control & 31 != (0 if mode == "_up" else 31):
        raise ValueError
    value, lane, _, mask = t.sources("b32")
    width, (target, _, flag) = 32 - (control >> 8 & 31), t.operands[0].partition("|")
    own = f"{LANE} % {width}"
    in_range = {
        "": "true",
        "_up": f"{own} >= {lane}",
        "_down": f"{own} + {lane} < {width}",
        "_xor": f"({LANE} ^ {lane}) <= ({LANE} | {width - 1})",
    }
    steps = [t.write(flag.strip(), "pred", in_range[mode])] if flag else []
    shuffled = t.write(target.strip(), "b32", f"__shfl{mode}_sync({mask}, {value}, {lane}, {width})")
    return ", ".join([*steps, shuffled])


def _vote(t: Translator) -> str:
    (type,), (_, condition, mask) = t.types, t.operands
    t.take("sync")
    name = {word: word for word in ("all", "any", "uni", "ballot")}[t.take("all", "any", "uni", "ballot")]
    return t.result(type, f"__{name}_sync({t.read(mask, 'u32')}, {t.read(condition, 'pred')})")


def _reduce(t: Translator) -> str:
    (type,), (_, value, mask) = t.types, t.operands
    t.take("sync")
    name = t.take("add", "min", "max", "and", "or", "xor")
    return t.result(type, f"__reduce_{name}_sync({t.read(mask, 'u32')}, {t.read(value, type)})")


def _matrix(t: Translator) -> str:
    loads, transposed = t.name == "ldmatrix", int(bool(t.take("trans")))
    t.take("sync", "aligned", "m8n8", "x1", "x2", "x4")
    values, address = t.operands if loads else reversed(t.operands)
    row = t.scratch("char *")
    steps = [f"{row} = {t.address(address, t.is_shared())}"]
    for at, one in enumerate(split(values.strip("{}"))):
        where = f"{row}, {at}, {transposed}"
        stored = "" if loads else f"__simt_ptx_store_matrix({where}, {t.read(one, 'b32')})"
        steps.append(stored or t.write(one, "b32", f"__simt_ptx_load_matrix({where})"))
    return ", ".join(["__syncwarp()", *steps, "__syncwarp()"])


def _multiply_matrices(t: Translator) -> str:
    result_type, type, _, sum_type = t.types
    t.take("sync", "aligned", "row", "col", "m16n8k4", "m16n8k8", "m16n8k16")
    results, a, b, c = (split(operand.strip("{}")) for operand in t.operands)
    if type not in ("f16", "bf16", "tf32"):
        raise ValueError
    sums, dot = t.scratch("__simt_ptx_sums"), f"__simt_ptx_dot_{type}"
    if sum_type == "f16":
        first = [f"__simt_ptx_from_f16({t.read(one, 'b32')} >> {shift})" for one in c for shift in (0, 16)]
    else:
        first = [t.read(one, "f32") for one in c]
    steps = [f"{sums} = {{{', '.join(first)}}}"]
    for at, column in enumerate(b):
        registers = ", ".join(t.read(one, "b32") for one in (a[2 * at], a[2 * at + 1], column))
        steps.append(f"{sums} = __simt_ptx_multiply<{dot}>({sums}, {registers})")
    for at, one in enumerate(results):
        pair = f"__simt_ptx_to_f16({sums}.at[{2 * at}]) | __simt_ptx_to_f16({sums}.at[{2 * at + 1}]) << 16"
        steps.append(
            t.write(one, "b32", pair) if result_type == "f16" else t.write(one, "f32", f"{sums}.at[{at}]")
        )
    return ", ".join(steps)


INSTRUCTIONS: Instructions = {
    **dict.fromkeys(("bar", "barrier"), _barrier),
    "shfl": _shuffle,
    "vote": _vote,
    "redux": _reduce,
    **dict.fromkeys(("ldmatrix", "stmatrix"), _matrix),
    "mma": _multiply_matrices,
    "activemask": lambda t: t.result("b32", "__activemask()"),
    "trap": lambda _: "__trap()",
}
