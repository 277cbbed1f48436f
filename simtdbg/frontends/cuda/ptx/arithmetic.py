"""Translates the PTX instructions that compute with one thread's registers."""

from simtdbg.frontends.cuda.ptx.translator import C_TYPES, HALVES, Instructions, Translator, bits_of, split

# Each takes operands of the instruction's type, and gives that type.
_FORMULAS = {
    "add": "{} + {}",
    "sub": "{} - {}",
    "mul": "{} * {}",
    "mad": "{} * {} + {}",
    "div": "{} / {}",
    "rem": "{} % {}",
    "neg": "-{}",
    "and": "{} & {}",
    "or": "{} | {}",
    "xor": "{} ^ {}",
    "not": "~{}",
    "rcp": "1 / {}",
    "rsqrt": "1 / __simt_op_sqrt({})",
    "fma": "__simt_op_fma({}, {}, {})",
    "ex2": "__simt_op_exp2({})",
    "lg2": "__simt_op_log2({})",
    "lop3": "__simt_ptx_logic({}, {}, {}, {})",
    "prmt": "__simt_ptx_permute({}, {}, {})",
    **{name: f"__simt_op_{name}({{}}, {{}})" for name in ("min", "max")},
    **{name: f"__simt_op_{name}({{}})" for name in ("abs", "sqrt", "sin", "cos", "tanh", "popc", "clz")},
}
_COMPARISONS = {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}
_COMPARISONS |= {"lo": "<", "ls": "<=", "hi": ">", "hs": ">="}
_ROUNDINGS = {"rzi": "trunc", "rni": "rint", "rmi": "floor", "rpi": "ceil"}


def _arithmetic(t: Translator) -> str:
    (type,), formula = t.types, _FORMULAS[t.name]
    precision = t.take("rn", "approx", "full")
    if type in HALVES:
        return _on_halves(t, type, formula)
    if "cc" in t.modifiers:
        return _with_carry(t)
    part = t.take("lo", "hi", "wide")
    flushes, sources = t.take("ftz"), t.sources(type)
    if len(sources) != formula.count("{}"):
        raise ValueError
    if part == "wide":
        type = f"{type[0]}{2 * bits_of(type)}"
        sources = [f"({C_TYPES[type]}){one}" for one in sources[:2]] + t.sources(type)[2:]
    elif part == "hi" and bits_of(type) >= 32:
        formula = formula.replace("{} * {}", "__simt_op_mulhi({}, {})")
    elif part == "hi":
        raise ValueError
    elif type == "pred" and t.name == "not":
        formula = "!{}"
    elif type[0] == "f" and t.name == "mad":
        formula = _FORMULAS["fma"]
    value = formula.format(*sources)
    if flushes and type == "f64":  # only `rcp` and `rsqrt` can, and no operation has the mode for doubles
        value = f"__simt_ptx_flush({formula.format(*map('__simt_ptx_flush({})'.format, sources))})"
    elif flushes:
        value = f"__simt_flushing({value})"
    if precision:
        value = f"__simt_{'unfused' if precision == 'rn' else 'approximate'}({value})"
    return t.result(type, value)


def _on_halves(t: Translator, type: str, formula: str) -> str:
    single, sources = type.removesuffix("x2"), t.sources(HALVES[type])
    if len(sources) != formula.count("{}"):
        raise ValueError
    results = []
    for shift in (0,) if single == type else (0, 16):
        values = [f"(double)__simt_ptx_from_{single}({one} >> {shift})" for one in sources]
        results.append(f"__simt_ptx_to_{single}({formula.format(*values)}) << {shift}")
    return t.result(HALVES[type], " | ".join(results))


def _with_carry(t: Translator) -> str:
    """The carry is known only inside the `asm` that sets it."""
    (type,), name = t.types, t.name.removesuffix("c")
    bits, wide = f"b{bits_of(type)}", "(unsigned __int128)"
    if name not in ("add", "sub", "mad") or (name != t.name and not t.carry):
        raise ValueError
    if name == "mad":
        (a, b, _), (_, _, right) = t.sources(type), t.sources(bits)
        product = {"lo": f"{a} * {b}", "hi": f"__simt_op_mulhi({a}, {b})"}[t.take("lo", "hi")]
        left = f"({C_TYPES[bits]})({product})"
    else:
        left, right = t.sources(bits)
    total, sign = t.scratch("unsigned __int128"), "-" if name == "sub" else "+"
    steps = [
        f"{total} = {wide}{left} {sign} {right} {sign} {t.carry if name != t.name else 0}",
        t.result(bits, total),
    ]
    if t.take("cc"):
        t.carry = t.carry or t.scratch("bool")
        steps.append(f"{t.carry} = {total} >> {bits_of(type)}")
    return ", ".join(steps)


def _funnel_shift(t: Translator) -> str:
    direction, clamps = t.take("l", "r"), t.take("clamp", "wrap") == "clamp"
    return t.result("b32", f"__funnelshift_{direction}{'c' if clamps else ''}({', '.join(t.sources('b32'))})")


def _dot_bytes(t: Translator) -> str:
    (a, b, start), (left, right) = t.sources("b32"), (C_TYPES[f"{type[0]}8"] for type in t.types)
    products = (f"({left})({a} >> {shift}) * ({right})({b} >> {shift})" for shift in range(0, 32, 8))
    return t.result("b32", " + ".join([start, *products]))


def _shift(t: Translator) -> str:
    (type,), (_, value, count) = t.types, t.operands
    return t.result(
        type,
        f"{t.read(value, type)} {'<<' if t.name == 'shl' else '>>'} {t.read(count, 'u32')}",
    )


def _bit_field(t: Translator) -> str:
    (type,) = t.types
    values, where = t.sources(type)[:-2], t.sources("u32")[-2:]
    return t.result(
        type, f"__simt_ptx_{'extract' if t.name == 'bfe' else 'insert'}({', '.join(values + where)})"
    )


def _find_bit(t: Translator) -> str:
    (type,) = t.types
    if type[0] != "u":
        raise ValueError
    return t.result("u32", f"{bits_of(type) - 1} - __simt_op_clz({t.sources(type)[0]})")


def _sum_differences(t: Translator) -> str:
    if t.types != ["u32"] * 3 or not t.take("add"):
        raise ValueError
    left, right, start = t.sources("u32")
    return t.result("u32", f"__vsadu4({left}, {right}) + {start}")


def _reverse(t: Translator) -> str:
    (type,) = t.types
    return t.result(type, f"__brev{'ll' if type == 'b64' else ''}({t.sources(type)[0]})")


def _move(t: Translator) -> str:
    (type,), (target, source) = t.types, t.operands
    if "{" not in target + source:
        return t.result(type, t.read(source, type))
    parts = split((target if "{" in target else source).strip("{}"))
    width = bits_of(type) // len(parts)
    if "{" in source:
        shifted = (
            f"({C_TYPES[type]}){t.read(one, f'b{width}')} << {at * width}" for at, one in enumerate(parts)
        )
        return t.result(type, " | ".join(shifted))
    whole = t.read(source, type)
    return ", ".join(t.write(one, f"b{width}", f"{whole} >> {at * width}") for at, one in enumerate(parts))


def _compare(t: Translator) -> str:
    (type,), relation = t.types, t.take(*_COMPARISONS)
    left, right = t.sources(type)
    if relation == "ne" and type[0] == "f":  # false for a NaN, unlike C's
        return t.result("pred", f"({left} < {right}) | ({left} > {right})")
    return t.result("pred", f"{left} {_COMPARISONS[relation]} {right}")


def _select(t: Translator) -> str:
    (type,), (_, yes, no, condition) = t.types, t.operands
    choice = f"{t.read(condition, 'pred')}, {t.read(yes, type)}, {t.read(no, type)}"
    return t.result(type, f"__simt_ptx_select({choice})")


def _convert(t: Translator) -> str:
    (target, source), rounding = t.types, t.take("rn", "rna", *_ROUNDINGS)
    values = t.sources(HALVES.get(source, source))
    if source in HALVES:
        values = [f"__simt_ptx_from_{source}({one})" for one in values]
    if target == "tf32" and rounding == "rna":
        return t.result("b32", f"__simt_ptx_to_tf32({values[0]})")
    if target in HALVES and source == "f32" and rounding == "rn" and target != "tf32":
        halves = (f"__simt_ptx_to_{target.removesuffix('x2')}({one})" for one in values)
        return t.result(HALVES[target], " << 16 | ".join(halves))
    (value,) = values
    if rounding in _ROUNDINGS:
        value = f"__simt_op_{_ROUNDINGS[rounding]}({value})"
        if target[0] != "f":
            t.take("sat")  # from a floating type it always saturates
        if target[0] != "f" and bits_of(target) < 32:  # which a cast to a narrow type does not
            top = 1 << bits_of(target) - (target[0] == "s")
            value = f"min(max((int){value}, {-top if target[0] == 's' else 0}), {top - 1})"
    return t.result(target, value)


INSTRUCTIONS: Instructions = {
    **dict.fromkeys(_FORMULAS, _arithmetic),
    **dict.fromkeys(("shl", "shr"), _shift),
    **dict.fromkeys(("bfe", "bfi"), _bit_field),
    **dict.fromkeys(("addc", "subc", "madc"), _with_carry),
    "shf": _funnel_shift,
    "dp4a": _dot_bytes,
    "bfind": _find_bit,
    "vabsdiff4": _sum_differences,
    "brev": _reverse,
    "mov": _move,
    "setp": _compare,
    "selp": _select,
    "cvt": _convert,
}
