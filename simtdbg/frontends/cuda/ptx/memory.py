"""Translates the PTX instructions that access memory or order accesses."""

from simtdbg.frontends.cuda.ptx.translator import C_TYPES, HALVES, Instructions, Translator, split

# The numbers that the library's atomics take.
_SCOPES = {"cta": 0, "gpu": 1, "gl": 1, "sys": 2}
_ORDERS = {"relaxed": 0, "acquire": 2, "release": 3, "acq_rel": 4, "sc": 5}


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
    order = t.take("volatile", "relaxed", "acquire" if loads else "release")
    pointer, scope = t.address(address, t.is_shared()), _SCOPES[t.take(*_SCOPES) or "sys"]
    parts, is_vector = split(values.strip("{} ")), t.take("v2", "v4")
    c_type = f"__simt_ptx_vector<{C_TYPES[type]}, {len(parts)}>" if is_vector else C_TYPES[type]
    held = t.scratch(c_type)
    elements = [f"{held}.at[{at}]" for at in range(len(parts))] if is_vector else [held]
    if order in _ORDERS:
        pointer, ordering = f"({c_type} *){pointer}", f"{_ORDERS[order]}, {scope}"
        load = f"{held} = __simt_atomic_load({pointer}, {ordering})"
        store = f"__simt_atomic_store({pointer}, {held}, {ordering})"
    else:
        place = f"*({order} {c_type} *){pointer}"
        load, store = f"{held} = {place}", f"{place} = {held}"
    pairs = list(zip(parts, elements, strict=True))
    if loads:
        return ", ".join([load, *(t.write(part, type, element) for part, element in pairs)])
    return ", ".join([*(f"{element} = {t.read(part, type)}" for part, element in pairs), store])


def _atomic(t: Translator) -> str:
    (type,), gives = t.types, t.name == "atom"
    name = t.take("add", "min", "max", "and", "or", "xor", "inc", "dec", "exch", "cas")
    order, scope = t.take("relaxed", "acquire", "release", "acq_rel"), t.take(*_SCOPES) or "gpu"
    if name == "add" and type in HALVES and t.take("noftz"):
        name, type = f"add_{type.removesuffix('x2')}x2", HALVES[type]
    if not name:
        raise ValueError
    address, *values = t.operands[gives:]
    pointer = f"({C_TYPES[type]} *){t.address(address, t.is_shared())}"
    listed = ", ".join([pointer, *(t.read(one, type) for one in values)])
    ordering = f"{_ORDERS[order or 'relaxed']}, {_SCOPES[scope]}"
    call = f"__simt_atomic_{name.replace('exch', 'exchange')}({listed}, {ordering})"
    return t.result(type, call) if gives else call


def _fence(t: Translator) -> str:
    order = t.take("sc", "acq_rel", "acquire", "release") or ("sc" if t.name == "membar" else "acq_rel")
    return f"__simt_fence({_ORDERS[order]}, {_SCOPES[t.take(*_SCOPES)]})"


def _copy(t: Translator) -> str:
    t.take("async")
    match t.take("commit_group", "wait_group", "wait_all"):
        case "commit_group":
            return "__simt_async_commit()"
        case "wait_group":
            return f"__simt_async_wait({t.number(t.operands[0])})"
        case "wait_all":
            return "__simt_async_commit(), __simt_async_wait(0)"
    t.is_shared()
    target, source, size, *present = t.operands
    if t.number(size) not in (4, 8, 16):
        raise ValueError
    if present and t.registers.get(present[0]) == "pred":  # it says to ignore the source
        count = f"!{t.read(present[0], 'pred')} * {t.number(size)}"
    else:
        count = t.read(present[0] if present else size, "u32")
    addresses = f"{t.address(target, True)}, {t.address(source, False)}"
    return f"__simt_async_copy({addresses}, {t.number(size)}, {count})"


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
