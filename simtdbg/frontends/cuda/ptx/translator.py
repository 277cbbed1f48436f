"""Splits the text of one `asm` into PTX instructions, and translates their operands to C++."""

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
HALVES = {"f16": "b16", "bf16": "b16", "f16x2": "b32", "bf16x2": "b32", "tf32": "b32"}
LANE = "__simt_lane()"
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
    "%laneid": LANE,
    "%warpid": f"__simt_special({Special.WARP:d})",
    "%smid": f"__simt_special({Special.SM:d})",
    "%dynamic_smem_size": f"__simt_special({Special.DYNAMIC_SHARED_BYTES:d})",
    "%lanemask_eq": f"(1u << {LANE})",
    "%lanemask_lt": f"((1u << {LANE}) - 1)",
    "%lanemask_le": f"((2u << {LANE}) - 1)",
    "%lanemask_gt": f"(0 - (2u << {LANE}))",
    "%lanemask_ge": f"(0 - (1u << {LANE}))",
    "%clock": "__simt_clock()",
    "%clock64": "__simt_clock()",
    "%globaltimer": "__simt_clock()",
    "WARP_SZ": "warpSize",
}
_CACHE_HINTS = re.compile(r"ca|cg|cs|cv|lu|wb|wt|nc|weak|global|L[12]::\w+")


class Untranslatable(Exception):
    """Holds what was not understood."""


def bits_of(type: str) -> int:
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


def split(operands: str) -> list[str]:
    return [one.strip() for one in re.findall(r"(?:\{[^}]*\}|[^,{])+", operands) if one.strip()]


@dataclass
class Translator:
    """`name` and what follows it describe the instruction at hand, which takes the modifiers it knows."""

    instructions: "Instructions"
    registers: dict[str, str]  # PTX's type for each of `%0`, `%1` and so on, and for those it declares
    constants: dict[str, int]  # the "n" operands
    variables: dict[str, str] = field(default_factory=dict)  # those to be declared, with their C++ types
    carry: str = ""  # the variable that holds it, once an instruction has set it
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
            for name in split(declared[2]):
                self._declare(name, HALVES.get(declared[1], declared[1]))
            return ""
        parsed = re.fullmatch(r"(?:@(!?\S+)\s+)?([a-z][\w.:]*)(.*)", text, re.S)
        if not parsed:
            raise Untranslatable(text.split()[0])
        self.name, *words = parsed[2].split(".")
        self.types = [word for word in words if word in C_TYPES or word in HALVES]
        self.modifiers = [word for word in words if word not in self.types]
        self.operands = split(parsed[3])
        try:
            expression = self.instructions[self.name](self)
        except (LookupError, ValueError):
            raise Untranslatable(parsed[2]) from None
        if self.modifiers:
            raise Untranslatable(parsed[2])
        if not expression:
            return ""
        guard = f"{self.read(parsed[1], 'pred')} && " if parsed[1] else ""
        return f"__simt_wrapping({guard}({expression}, true))"  # PTX's integers wrap, signed or not

    def _declare(self, name: str, type: str) -> None:
        if type not in C_TYPES or not re.fullmatch(r"%?[A-Za-z_]\w*", name):
            raise Untranslatable(f".reg .{type} {name}")
        self.registers[name], self.variables[self._variable(name)] = type, C_TYPES[type]

    @staticmethod
    def _variable(register: str) -> str:
        return REGISTER + register.removeprefix("%")

    def scratch(self, c_type: str) -> str:
        name = f"{REGISTER}scratch_{len(self.variables)}"
        self.variables[name] = c_type
        return name

    def take(self, *words: str) -> str:
        """Marks these modifiers as understood, and gives the first that the instruction has."""
        found = [word for word in self.modifiers if word in words]
        self.modifiers = [word for word in self.modifiers if word not in words]
        return found[0] if found else ""

    def read(self, operand: str, type: str) -> str:
        if operand.startswith("!"):
            return f"!{self.read(operand[1:], type)}"
        if operand in self.registers:
            return f"({_reinterpreted(self._variable(operand), self.registers[operand], type)})"
        if re.fullmatch(r"0[fF][0-9a-fA-F]{8}|0[dD][0-9a-fA-F]{16}", operand):
            return _reinterpreted(f"0x{operand[2:]}", "b64", type)
        if re.fullmatch(r"-?(0[xX][0-9a-fA-F]+|[0-9][0-9.]*([eE][-+]?[0-9]+)?)U?", operand):
            if "." in operand and type[0] == "b":  # the bits of a float
                return _reinterpreted(self.read(operand, f"f{type[1:]}"), f"f{type[1:]}", type)
            return f"(({C_TYPES[type]}){operand})"
        value = self.constants[operand] if operand in self.constants else _SPECIAL_REGISTERS[operand]
        return f"(({C_TYPES[type]})({value}))"

    def write(self, operand: str, type: str, value: str) -> str:
        if operand == "_":
            return f"(void)({value})"
        typed = _reinterpreted(f"({C_TYPES[type]})({value})", type, self.registers[operand])
        return f"{self._variable(operand)} = {typed}"

    def sources(self, type: str) -> list[str]:
        return [self.read(operand, type) for operand in self.operands[1:]]

    def result(self, type: str, value: str) -> str:
        return self.write(self.operands[0], type, value)

    def number(self, operand: str) -> int:
        return self.constants[operand] if operand in self.constants else int(operand, 0)

    def address(self, operand: str, shared: bool) -> str:
        base, _, offset = operand.strip("[]").partition("+")
        pointer = ("__simt_ptx_shared" if shared else "(char *)") + f"({self.read(base.strip(), 'u64')})"
        return f"({pointer} + {self.read(offset.strip() or '0', 's64')})"

    def is_shared(self) -> bool:
        self.modifiers = [word for word in self.modifiers if not _CACHE_HINTS.fullmatch(word)]
        return bool(self.take("shared", "shared::cta"))


Instructions = dict[str, Callable[[Translator], str]]
