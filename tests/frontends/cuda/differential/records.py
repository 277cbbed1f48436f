"""Random structs and unions, with the paths to the numbers in them."""

from typing import NamedTuple

INTEGERS = {"char": 8, "unsigned char": 8, "short": 16, "word": 16, "int": 32, "unsigned": 32, "long": 64}
NUMBERS = [*INTEGERS, "bool", "float", "double"]


class Shape(NamedTuple):
    name: str
    paths: list[str]  # of a union, only into its first member
    initialiser: str  # without its outer braces


class Records:
    def __init__(self, rng):
        self.rng = rng
        self.text = ""
        self.count = 0

    def define(self, depth):
        rng = self.rng
        is_union = rng.random() < 0.15
        members = [self._member(f"m{index}", depth) for index in range(rng.randint(1, 4))]
        self.count += 1
        name = f"Record{self.count}"
        # Only plain members are packed: a reference to a misaligned struct would be undefined.
        pack = not depth and rng.random() < 0.15
        head = "union" if is_union else rng.choice(["struct"] * 5 + ["struct alignas(16)"])
        definition = f"{head} {name} {{ {' '.join(member.name for member in members)} }};\n"
        if pack and "alignas" not in definition and ":" not in definition:
            definition = f"#pragma pack(push, {rng.choice([1, 2])})\n{definition}#pragma pack(pop)\n"
        self.text += definition
        used = members[:1] if is_union else members
        given = used[: rng.randint(1, len(used))]
        paths = [path for member in used for path in member.paths]
        return Shape(name, paths, ", ".join(member.initialiser for member in given))

    def _member(self, name, depth):
        """Here a shape's `name` is the whole declaration."""
        rng = self.rng
        value = str(rng.randrange(2))
        match rng.randrange(7):
            case 0 | 1:
                base = rng.choice(list(INTEGERS))
                gap = rng.choice(["", "", "", f" {base} : {rng.choice([0, 3])};"])
                return Shape(f"{base} {name} : {rng.randint(2, INTEGERS[base])};{gap}", [f".{name}"], value)
            case 2:
                rows, columns = rng.randint(1, 2), rng.randint(1, 3)
                paths = [f".{name}[{row}][{column}]" for row in range(rows) for column in range(columns)]
                values = rng.choice([", ".join([value] * len(paths)), "{{1}}", "{}"])
                return Shape(f"{rng.choice(NUMBERS)} {name}[{rows}][{columns}];", paths, values)
            case 3 | 4 if depth:
                inner = self.define(depth - 1)
                paths = [f".{name}{path}" for path in inner.paths]
                return Shape(f"{inner.name} {name};", paths, f"{{{inner.initialiser}}}")
        return Shape(
            f"{rng.choice(['', '', '', 'alignas(8) '])}{rng.choice(NUMBERS)} {name};", [f".{name}"], value
        )

    def case(self, index):
        """Defines `case<index>`, which builds a record, copies it about, and digests it with its layout."""
        shape = self.define(self.rng.randint(0, 2))
        name, changed = shape.name, self.rng.sample(shape.paths, min(3, len(shape.paths)))
        digest = "".join(
            f"    sum = sum * 31 + (long)a{path} + 7 * (long)b[1]{path};\n" for path in shape.paths
        )
        updates = " ".join(f"r{path} = r{path} + lane * {7**power};" for power, path in enumerate(changed))
        self.text += (
            f"__host__ __device__ {name} changed({name} r, int lane) {{ {updates} return r; }}\n"
            f"__host__ __device__ unsigned long case{index}(int lane) {{\n"
            f"    {name} a = {{{shape.initialiser}}}, b[2] = {{a, changed(a, 3)}};\n"
            f"    a = changed(lane & 1 ? a : b[lane >> 1 & 1], lane);\n"
            f"    unsigned long sum = sizeof b * 64 + alignof({name});\n{digest}    return sum;\n}}\n"
        )
