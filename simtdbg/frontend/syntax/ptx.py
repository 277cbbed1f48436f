"""Translates inline PTX to CUDA C++ expressions. Whatever is not known exactly is refused by name."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field

from simtdbg.ir.intrinsics import Special

REGISTER = "__ptx_"  # starts the name of each variable in the translation

_INTEGERS = {8: "char", 16: "short", 32: "int", 64: "long"}
C_TYPES = {
    **{f"{kind}{bits}": f"unsigned {name}" for bits, name in _INTEGERS.items() for kind in "ub"},
    **{f"s{bits}": f"signed {name}" for bits, name in _INTEGERS.items()},
    "f32": "float",
    "f64": "double",
    "pred": "bool",
}
_HALVES = {"f16": "b16", "bf16": "b16", "f16x2": "b32", "bf16x2": "b32", "tf32": "b32"}
_LANE = "__simt_lane()"
_SPECIAL_REGISTERS = {
    **{
        f"%{name}.{axis}": f"{variable}.{axis}"
        for name, variable in {
            "tid": "threadIdx",
            "ctaid": "blockIdx",
            "ntid": "blockDim",
            "nctaid": "gridDim",
        }.items()
        for axis in "xyz"
    },
    "%laneid": _LANE,
    "%warpid": f"__simt_special({Special.WARP:d})",
    "%smid": f"__simt_special({Special.SM:d})",
    "%dynamic_smem_size": f"__simt_special({Special.DYNAMIC_SHARED_BYTES:d})",
    "%lanemask_eq": f"(1u << {_LANE})",
    "%lanemask_lt": f"((1u << {_LANE}) - 1)",
    "%lanemask_le": f"((2u << {_LANE}) - 1)",
    "%lanemask_gt": f"(0 - (2u << {_LANE}))",
    "%lanemask_ge": f"(0 - (1u << {_LANE}))",
    "%clock": "__simt_clock()",
    "%clock64": "__simt_clock()",
    "%globaltimer": "__simt_clock()",
    "WARP_SZ": "warpSize",
}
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
_FENCES = {"cta": "__threadfence_block()", "gpu": "__threadfence()", "sys": "__threadfence_system()"}
_FENCES["gl"] = _FENCES["gpu"]
_REACH = {"cta": 0, "gpu": 1, "sys": 2}
_CACHE_HINTS = re.compile(r"ca|cg|cs|cv|lu|wb|wt|nc|weak|global|L[12]::\w+")


class Untranslatable(Exception):
    """Holds what was not understood."""


def _bits(type: str) -> int:
    return 1 if type == "pred" else int(type[1:])


def _reinterpreted(text: str, source: str, target: str) -> str:
    """PTX's registers hold bits, whatever their declared type."""
    if source == target:
        return text
    if source[0] == "f":
        text, source = f"__simt_bitcast<{C_TYPES['b' + source[1:]]}>({text})", "b" + source[1:]
    if target[0] == "f":
        return f"__simt_bitcast<{C_TYPES[target]}>(({C_TYPES['b' + target[1:]]})({text}))"
    return f"({C_TYPES[target]})({text})"


def _split(operands: str) -> list[str]:
    return [one.strip() for one in re.findall(r"(?:\{[^}]*\}|[^,{])+", operands) if one.strip()]


@dataclass
class Translator:
    registers: dict[str, str]  # PTX's type for each of `%0`, `%1` and so on, and for those it declares
    constants: dict[str, int]  # the "n" operands
    variables: dict[str, str] = field(default_factory=dict)  # those to be declared, with their C++ types
    name: str = ""
    modifiers: list[str] = field(default_factory=list)
    types: list[str] = field(default_factory=list)
    operands: list[str] = field(default_factory=list)

    def translate(self, text: str) -> list[str]:
        """An expression for each instruction."""
        text = re.sub(r"//[^\n]*|/\*.*?\*/", " ", text.replace("%%", "%"), flags=re.S)
        statements = [one.lstrip("{} \t\n").strip() for one in text.split(";")]
        return [found for one in statements if one and (found := self._statement(one))]

    def _statement(self, text: str) -> str:
        if declared := re.fullmatch(r"\.reg\s*\.(\w+)\s+(.*)", text, re.S):
            for name in _split(declared[2]):
                self._declare(name, _HALVES.get(declared[1], declared[1]))
            return ""
        parsed = re.fullmatch(r"(?:@(!?\S+)\s+)?([a-z][\w.:]*)(.*)", text, re.S)
        if not parsed:
            raise Untranslatable(text.split()[0])
        self.name, *words = parsed[2].split(".")
        self.types = [word for word in words if word in C_TYPES or word in _HALVES]
        self.modifiers = [word for word in words if word not in self.types]
        self.operands = _split(parsed[3])
        try:
            expression = _INSTRUCTIONS.get(self.name, Translator._arithmetic)(self)
        except (LookupError, ValueError):
            raise Untranslatable(parsed[2]) from None
        if self.modifiers:
            raise Untranslatable(parsed[2])
        return (
            f"{self._read(parsed[1], 'pred')} && ({expression}, true)"
            if parsed[1] and expression
            else expression
        )

    def _declare(self, name: str, type: str) -> None:
        if type not in C_TYPES or not re.fullmatch(r"%?[A-Za-z_]\w*", name):
            raise Untranslatable(f".reg .{type} {name}")
        self.registers[name], self.variables[self._variable(name)] = type, C_TYPES[type]

    @staticmethod
    def _variable(register: str) -> str:
        return REGISTER + register.removeprefix("%")

    def _scratch(self, c_type: str) -> str:
        name = f"{REGISTER}scratch_{len(self.variables)}"
        self.variables[name] = c_type
        return name

    def _take(self, *words: str) -> str:
        """Marks these modifiers as understood, and gives the first that the instruction has."""
        found = [word for word in self.modifiers if word in words]
        self.modifiers = [word for word in self.modifiers if word not in words]
        return found[0] if found else ""

    def _read(self, operand: str, type: str) -> str:
        if operand.startswith("!"):
            return f"!{self._read(operand[1:], type)}"
        if operand in self.registers:
            return f"({_reinterpreted(self._variable(operand), self.registers[operand], type)})"
        if re.fullmatch(r"0[fF][0-9a-fA-F]{8}|0[dD][0-9a-fA-F]{16}", operand):
            return _reinterpreted(f"0x{operand[2:]}", "b64", type)
        if re.fullmatch(r"-?(0[xX][0-9a-fA-F]+|[0-9][0-9.]*([eE][-+]?[0-9]+)?)U?", operand):
            return f"(({C_TYPES[type]}){operand})"
        value = self.constants[operand] if operand in self.constants else _SPECIAL_REGISTERS[operand]
        return f"(({C_TYPES[type]})({value}))"

    def _write(self, operand: str, type: str, value: str) -> str:
        if operand == "_":
            return f"(void)({value})"
        typed = _reinterpreted(f"({C_TYPES[type]})({value})", type, self.registers[operand])
        return f"{self._variable(operand)} = {typed}"

    def _sources(self, type: str) -> list[str]:
        return [self._read(operand, type) for operand in self.operands[1:]]

    def _result(self, type: str, value: str) -> str:
        return self._write(self.operands[0], type, value)

    def _number(self, operand: str) -> int:
        return self.constants[operand] if operand in self.constants else int(operand, 0)

    def _address(self, operand: str, shared: bool) -> str:
        base, _, offset = operand.strip("[]").partition("+")
        pointer = ("__simt_ptx_shared" if shared else "(char *)") + f"({self._read(base.strip(), 'u64')})"
        return f"({pointer} + {self._read(offset.strip() or '0', 's64')})"

    def _is_shared(self) -> bool:
        self.modifiers = [word for word in self.modifiers if not _CACHE_HINTS.fullmatch(word)]
        return bool(self._take("shared", "shared::cta"))

    def _arithmetic(self) -> str:
        (type,), formula = self.types, _FORMULAS[self.name]
        part = self._take("lo", "hi", "wide")
        self._take("rn", "approx", "full")
        flushes, sources = self._take("ftz"), self._sources(type)
        if len(sources) != formula.count("{}"):
            raise ValueError
        if part == "wide":
            type = f"{type[0]}{2 * _bits(type)}"
            sources = [f"({C_TYPES[type]}){one}" for one in sources[:2]] + self._sources(type)[2:]
        elif part == "hi" and _bits(type) >= 32:
            formula = formula.replace("{} * {}", "__simt_op_mulhi({}, {})")
        elif part == "hi":
            raise ValueError
        elif type == "pred" and self.name == "not":
            formula = "!{}"
        elif type[0] == "f" and self.name == "mad":
            formula = _FORMULAS["fma"]
        if flushes:
            return self._result(
                type, f"__simt_ptx_flush({formula.format(*map('__simt_ptx_flush({})'.format, sources))})"
            )
        return self._result(type, formula.format(*sources))

    def _shift(self) -> str:
        (type,), (_, value, count) = self.types, self.operands
        return self._result(
            type,
            f"{self._read(value, type)} {'<<' if self.name == 'shl' else '>>'} {self._read(count, 'u32')}",
        )

    def _bit_field(self) -> str:
        (type,) = self.types
        values, where = self._sources(type)[:-2], self._sources("u32")[-2:]
        return self._result(
            type, f"__simt_ptx_{'extract' if self.name == 'bfe' else 'insert'}({', '.join(values + where)})"
        )

    def _find_bit(self) -> str:
        (type,) = self.types
        if type[0] != "u":
            raise ValueError
        return self._result("u32", f"{_bits(type) - 1} - __simt_op_clz({self._sources(type)[0]})")

    def _sum_differences(self) -> str:
        if self.types != ["u32"] * 3 or not self._take("add"):
            raise ValueError
        left, right, start = self._sources("u32")
        return self._result("u32", f"__vsadu4({left}, {right}) + {start}")

    def _reverse(self) -> str:
        (type,) = self.types
        return self._result(type, f"__brev{'ll' * (type == 'b64')}({self._sources(type)[0]})")

    def _move(self) -> str:
        (type,), (target, source) = self.types, self.operands
        if "{" not in target + source:
            return self._result(type, self._read(source, type))
        parts = _split((target if "{" in target else source).strip("{}"))
        width = _bits(type) // len(parts)
        if "{" in source:
            shifted = (
                f"({C_TYPES[type]}){self._read(one, f'b{width}')} << {at * width}"
                for at, one in enumerate(parts)
            )
            return self._result(type, " | ".join(shifted))
        whole = self._read(source, type)
        return ", ".join(
            self._write(one, f"b{width}", f"{whole} >> {at * width}") for at, one in enumerate(parts)
        )

    def _compare(self) -> str:
        (type,), relation = self.types, self._take(*_COMPARISONS)
        left, right = self._sources(type)
        if relation == "ne" and type[0] == "f":  # false for a NaN, unlike C's
            return self._result("pred", f"({left} < {right}) | ({left} > {right})")
        return self._result("pred", f"{left} {_COMPARISONS[relation]} {right}")

    def _select(self) -> str:
        (type,), (_, yes, no, condition) = self.types, self.operands
        choice = f"{self._read(condition, 'pred')}, {self._read(yes, type)}, {self._read(no, type)}"
        return self._result(type, f"__simt_ptx_select({choice})")

    def _convert(self) -> str:
        (target, source), rounding = self.types, self._take("rn", "rna", *_ROUNDINGS)
        values = self._sources(_HALVES.get(source, source))
        if source in _HALVES:
            values = [f"__simt_ptx_from_{source}({one})" for one in values]
        if target == "tf32" and rounding == "rna":
            return self._result("b32", f"__float_as_uint({values[0]}) + 0x1000 & 0xffffe000")
        if target in _HALVES and source == "f32" and rounding == "rn" and target != "tf32":
            halves = (f"__simt_ptx_to_{target.removesuffix('x2')}({one})" for one in values)
            return self._result(_HALVES[target], " << 16 | ".join(halves))
        (value,) = values
        if rounding in _ROUNDINGS:
            value = f"__simt_op_{_ROUNDINGS[rounding]}({value})"
            if target[0] != "f":
                self._take("sat")  # from a floating type it always saturates
            if target[0] != "f" and _bits(target) < 32:  # which a cast to a narrow type does not
                top = 1 << _bits(target) - (target[0] == "s")
                value = f"min(max((int){value}, {-top * (target[0] == 's')}), {top - 1})"
        return self._result(target, value)

    def _convert_address(self) -> str:
        (type,), inwards = self.types, self._take("to")
        (value,) = self._sources("u64")
        if self._is_shared():
            value = (
                f"__cvta_generic_to_shared((void *){value})"
                if inwards
                else f"(size_t)__simt_ptx_shared({value})"
            )
        return self._result(type, value)

    def _load_or_store(self) -> str:
        (type,), loads = self.types, self.name != "st"
        type = _HALVES.get(type, type)
        values, address = self.operands[:2] if loads else reversed(self.operands[:2])
        order, fence = (
            self._take("volatile", "relaxed", "acquire", "release"),
            _FENCES[self._take(*_REACH) or "sys"],
        )
        pointer, volatile = self._address(address, self._is_shared()), "volatile" * bool(order)
        if not self._take("v2", "v4"):
            place = f"*({volatile} {C_TYPES[type]} *){pointer}"
            steps = [
                self._write(values.strip("{} "), type, place)
                if loads
                else f"{place} = {self._read(values.strip('{} '), type)}"
            ]
        else:
            parts = _split(values.strip("{}"))
            vector = f"__simt_ptx_vector<{C_TYPES[type]}, {len(parts)}>"
            place, held = f"*({volatile} {vector} *){pointer}", self._scratch(vector)
            if loads:
                steps = [
                    f"{held} = {place}",
                    *(self._write(one, type, f"{held}.at[{at}]") for at, one in enumerate(parts)),
                ]
            else:
                steps = [
                    *(f"{held}.at[{at}] = {self._read(one, type)}" for at, one in enumerate(parts)),
                    f"{place} = {held}",
                ]
        return ", ".join([fence] * (order == "release") + steps + [fence] * (order == "acquire"))

    def _atomic(self) -> str:
        (type,), gives = self.types, self.name == "atom"
        name = self._take("add", "min", "max", "and", "or", "xor", "inc", "dec", "exch", "cas")
        order, scope = self._take("relaxed", "acquire", "release", "acq_rel"), self._take(*_REACH) or "gpu"
        if not name:
            raise ValueError
        address, *values = self.operands[gives:]
        pointer = f"({C_TYPES[type]} *){self._address(address, self._is_shared())}"
        listed = ", ".join([pointer, *(self._read(one, type) for one in values), str(_REACH[scope])])
        call = f"__simt_atomic_{name.replace('exch', 'exchange')}({listed})"
        before, after = (
            [_FENCES[scope]] * (order in ("release", "acq_rel")),
            [_FENCES[scope]] * ("acq" in order),
        )
        return ", ".join([*before, self._result(type, call) if gives else call, *after])

    def _barrier(self) -> str:
        self._take("aligned", "cta")
        if self._take("sync") and self._take("warp"):
            return f"__syncwarp({self._read(self.operands[0], 'u32')})"
        if len(self.operands) != 1:
            raise ValueError  # only part of the block takes part
        return "__syncthreads()"

    def _fence(self) -> str:
        self._take("sc", "acq_rel")
        return _FENCES[self._take(*_FENCES)]

    def _shuffle(self) -> str:
        self._take("sync")
        mode = {"idx": "", "up": "_up", "down": "_down", "bfly": "_xor"}[
            self._take("idx", "up", "down", "bfly")
        ]
        control = self._number(self.operands[3])
        if control & 31 != (0 if mode == "_up" else 31):
            raise ValueError
        value, lane, _, mask = self._sources("b32")
        width, (target, _, flag) = 32 - (control >> 8 & 31), self.operands[0].partition("|")
        own = f"{_LANE} % {width}"
        in_range = {
            "": "true",
            "_up": f"{own} >= {lane}",
            "_down": f"{own} + {lane} < {width}",
            "_xor": f"({_LANE} ^ {lane}) <= ({_LANE} | {width - 1})",
        }
        steps = [self._write(flag.strip(), "pred", in_range[mode])] if flag else []
        shuffled = self._write(target.strip(), "b32", f"__shfl{mode}_sync({mask}, {value}, {lane}, {width})")
        return ", ".join([*steps, shuffled])

    def _vote(self) -> str:
        (type,), (_, condition, mask) = self.types, self.operands
        self._take("sync")
        name = {word: word for word in ("all", "any", "uni", "ballot")}[
            self._take("all", "any", "uni", "ballot")
        ]
        return self._result(
            type, f"__{name}_sync({self._read(mask, 'u32')}, {self._read(condition, 'pred')})"
        )

    def _copy(self) -> str:
        self._take("async")
        if self._take("commit_group", "wait_group", "wait_all"):
            return ""
        self._is_shared()
        target, source, size, *present = self.operands
        if present and self.registers.get(present[0]) == "pred":
            raise ValueError
        listed = [
            self._address(target, True),
            self._address(source, False),
            *(self._read(one, "u32") for one in present[:1]),
        ]
        return f"__simt_ptx_copy<{self._number(size)}>({', '.join(listed)})"

    def _matrix(self) -> str:
        loads, transposed = self.name == "ldmatrix", int(bool(self._take("trans")))
        self._take("sync", "aligned", "m8n8", "x1", "x2", "x4")
        values, address = self.operands if loads else reversed(self.operands)
        row = self._scratch("char *")
        steps = [f"{row} = {self._address(address, self._is_shared())}"]
        for at, one in enumerate(_split(values.strip("{}"))):
            where = f"{row}, {at}, {transposed}"
            stored = "" if loads else f"__simt_ptx_store_matrix({where}, {self._read(one, 'b32')})"
            steps.append(stored or self._write(one, "b32", f"__simt_ptx_load_matrix({where})"))
        return ", ".join(["__syncwarp()", *steps, "__syncwarp()"])

    def _multiply_matrices(self) -> str:
        result_type, type, _, sum_type = self.types
        self._take("sync", "aligned", "row", "col", "m16n8k4", "m16n8k8", "m16n8k16")
        results, a, b, c = (_split(operand.strip("{}")) for operand in self.operands)
        if type not in ("f16", "bf16", "tf32"):
            raise ValueError
        sums, dot = self._scratch("__simt_ptx_sums"), f"__simt_ptx_dot_{type}"
        if sum_type == "f16":
            first = [
                f"__simt_ptx_from_f16({self._read(one, 'b32')} >> {shift})" for one in c for shift in (0, 16)
            ]
        else:
            first = [self._read(one, "f32") for one in c]
        steps = [f"{sums} = {{{', '.join(first)}}}"]
        for at, column in enumerate(b):
            registers = ", ".join(self._read(one, "b32") for one in (a[2 * at], a[2 * at + 1], column))
            steps.append(f"{sums} = __simt_ptx_multiply<{dot}>({sums}, {registers})")
        for at, one in enumerate(results):
            pair = (
                f"__simt_ptx_to_f16({sums}.at[{2 * at}]) | __simt_ptx_to_f16({sums}.at[{2 * at + 1}]) << 16"
            )
            steps.append(
                self._write(one, "b32", pair)
                if result_type == "f16"
                else self._write(one, "f32", f"{sums}.at[{at}]")
            )
        return ", ".join(steps)

    def _hint(self) -> str:
        self.modifiers = []
        return ""


_INSTRUCTIONS: dict[str, Callable[[Translator], str]] = {
    "mov": Translator._move,
    "setp": Translator._compare,
    "selp": Translator._select,
    "cvt": Translator._convert,
    "cvta": Translator._convert_address,
    "bfind": Translator._find_bit,
    "vabsdiff4": Translator._sum_differences,
    "brev": Translator._reverse,
    "shfl": Translator._shuffle,
    "vote": Translator._vote,
    "cp": Translator._copy,
    "mma": Translator._multiply_matrices,
    "activemask": lambda translator: translator._result("b32", "__activemask()"),
    "trap": lambda _: "__trap()",
    **dict.fromkeys(("shl", "shr"), Translator._shift),
    **dict.fromkeys(("bfe", "bfi"), Translator._bit_field),
    **dict.fromkeys(("ld", "ldu", "st"), Translator._load_or_store),
    **dict.fromkeys(("atom", "red"), Translator._atomic),
    **dict.fromkeys(("bar", "barrier"), Translator._barrier),
    **dict.fromkeys(("membar", "fence"), Translator._fence),
    **dict.fromkeys(("ldmatrix", "stmatrix"), Translator._matrix),
    **dict.fromkeys(("prefetch", "prefetchu", "nanosleep"), Translator._hint),
}
