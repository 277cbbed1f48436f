"""Translates the PTX instructions that access memory or order accesses."""

from simtdbg.frontends.cuda.ptx.translator import C_TYPES, HALVES, Instructions, Translator, split

_FENCES = {"cta": "__threadfence_block()", "gpu": "__threadfence()", "sys": "__threadfence_system()"}
_FENCES["gl"] = _FENCES["gpu"]
_REACH = {"cta": 0, "gpu": 1, "sys": 2}


def _convert_address(t: Translator) -> str:
    (type,), inwards = t.types, t.take("to")
    (value,) = t.sources("u64")
    if t.is_shared():
        value = (
            f"__cvta_generic_to_shared((void *){value})" if inwards else f"(size_t)__simt_ptx_shared({value})"
        )
    return t.result(type, value)


def _load_or_store(t: Translator) -> str:
    (type,), loads = t.types, t.name != "st"
    type = HALVES.get(type, type)
    values, address = t.operands[:2] if loads else reversed(t.operands[:2])
    order, fence = (
        t.take("volatile", "relaxed", "acquire", "release"),
        _FENCES[t.take(*_REACH) or "sys"],
    )
    pointer, volatile = t.address(address, t.is_shared()), "volatile" if order else ""
    if not t.take("v2", "v4"):
        place = f"*({volatile} {C_TYPES[type]} *){pointer}"
        steps = [
            t.write(values.strip("{} "), type, place)
            if loads
            else f"{place} = {t.read(values.strip('{} '), type)}"
        ]
    else:
        parts = split(values.strip("{}"))
        vector = f"__simt_ptx_vector<{C_TYPES[type]}, {len(parts)}>"
        place, held = f"*({volatile} {vector} *){pointer}", t.scratch(vector)
        if loads:
            steps = [
                f"{held} = {place}",
                *(t.write(one, type, f"{held}.at[{at}]") for at, one in enumerate(parts)),
            ]
        else:
            steps = [
                *(f"{held}.at[{at}] = {t.read(one, type)}" for at, one in enumerate(parts)),
                f"{place} = {held}",
            ]
    if order == "release":
        steps = [fence, *steps]
    elif order == "acquire":
        steps = [*steps, fence]
    return ", ".join(steps)


def _atomic(t: Translator) -> str:
    (type,), gives = t.types, t.name == "atom"
    name = t.take("add", "min", "max", "and", "or", "xor", "inc", "dec", "exch", "cas")
    order, scope = t.take("relaxed", "acquire", "release", "acq_rel"), t.take(*_REACH) or "gpu"
    if not name:
        raise ValueError
    address, *values = t.operands[gives:]
    pointer = f"({C_TYPES[type]} *){t.address(address, t.is_shared())}"
    listed = ", ".join([pointer, *(t.read(one, type) for one in values), str(_REACH[scope])])
    call = f"__simt_atomic_{name.replace('exch', 'exchange')}({listed})"
    before, after = (
        [_FENCES[scope]] if order in ("release", "acq_rel") else [],
        [_FENCES[scope]] if "acq" in order else [],
    )
    return ", ".join([*before, t.result(type, call) if gives else call, *after])


def _fence(t: Translator) -> str:
    t.take("sc", "acq_rel")
    return _FENCES[t.take(*_FENCES)]


def _copy(t: Translator) -> str:
    t.take("async")
    if t.take("commit_group", "wait_group", "wait_all"):
        return ""
    t.is_shared()
    target, source, size, *present = t.operands
    if present and t.registers.get(present[0]) == "pred":
        raise ValueError
    listed = [
        t.address(target, True),
        t.address(source, False),
        *(t.read(one, "u32") for one in present[:1]),
    ]
    return f"__simt_ptx_copy<{t.number(size)}>({', '.join(listed)})"


def _hint(t: Translator) -> str:
    t.modifiers = []
    return ""


INSTRUCTIONS: Instructions = {
    "cvta": _convert_address,
    **dict.fromkeys(("ld", "ldu", "st"), _load_or_store),
    **dict.fromkeys(("atom", "red"), _atomic),
    **dict.fromkeys(("membar", "fence"), _fence),
    "cp": _copy,
    **dict.fromkeys(("prefetch", "prefetchu", "nanosleep"), _hint),
}
