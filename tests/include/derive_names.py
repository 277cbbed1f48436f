"""Derives the tables in simtdbg/include/derived/ from the headers and compilers of this machine.

It needs g++ 12 and nvcc. Run it again after adding to the library:

    python tests/include/derive_names.py

The tables hold only names and numbers. Each one opens with a comment that says what it is for.
"""

import re
import subprocess
import tempfile
import textwrap
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from simtdbg.base.source import SourceFile, Span
from simtdbg.frontends.cuda.library import HEADERS, INCLUDE, LibraryIndex
from simtdbg.frontends.cuda.preprocessor.lexer import tokenize
from simtdbg.frontends.cuda.syntax.declaration_skeleton import Item, Kind, scan_declarations, skip_element
from simtdbg.frontends.cuda.syntax.token_buffer import TokenBuffer

# The classes of libstdc++ that one of ours stands for, where the names differ.
COUNTERPARTS = {
    "string": "basic_string",
    "string_view": "basic_string_view",
    "streambuf": "basic_stringbuf basic_filebuf",
    "ios_base": "basic_ios",
    "istream": "basic_istream",
    "ostream": "basic_iostream",
    "__string_stream": "basic_stringstream",
    "__file_stream": "basic_fstream",
    "__stream_failure": "system_error",
    "__cursor": "__normal_iterator",
    "__walker": "_List_iterator",
    "__indirect": "_Deque_iterator",
    "__bit_cursor": "_Bit_iterator",
    "__bit_reference": "_Bit_reference",
    "__minimal_standard": "linear_congruential_engine",
    "mt19937": "mersenne_twister_engine",
    "mt19937_64": "mersenne_twister_engine",
}
# Other headers mention these types without defining them, so another name shows whether they are there.
WITNESSES = {"__half": "__half2", "__nv_bfloat16": "__nv_bfloat162"}
# The header that goes with a file of the library, where their names differ.
USUAL_HEADERS = {
    "bind": "functional",
    "driver": "cuda.h",
    "driver_memory": "cuda.h",
    "driver_types": "cuda.h",
    "halves": "cuda_fp16.h",
    "istream": "iostream",
    "nvcuda": "mma.h",
    "ostream": "iostream",
    "sorting": "algorithm",
    "streams": "iomanip",
}
USUAL_C_HEADERS = ("stdint.h", "unistd.h", "stdio.h", "fcntl.h", "inttypes.h")
# Headers of CUDA 12 that CUDA 13 has in another place.
MOVED_HEADERS = {name: f"nvtx3/{name}" for name in ("nvToolsExt.h", "nvToolsExtCuda.h", "nvToolsExtCudaRt.h")}
# The libraries that are installed apart from nvcc. Their names need no `#include`.
INSTALLED_APART = ("nvrtc", "cublas", "curand", "cufft", "cusolver", "nvJitLink", "nvjpeg", "mpi")
MOST_ARGUMENTS = 7  # what a parameter pack counts as
# Names that the compilers know without any header.
BUILT_INS = r"__(builtin_|u?int128_t|nv_atomic|NV_ATOMIC|NV_THREAD_SCOPE|sync_|atomic_|ATOMIC_)"
# Macros that would lead a program to instructions, types or features that simtdbg lacks.
WITHHELD_MACROS = r"""(?x) __(MMX|SSE|FXSR|SEG_|DEC\d|DEC_|FLT\d|SIZEOF_FLOAT(80|128)|GCC_ASM_FLAG
    |GCC_HAVE_SYNC|GCC_IEC_559_COMPLEX|STDC_IEC_\d+_COMPLEX|CUDA_ARCH|CUDA_API_VER|CUDACC_DEVICE_ATOMIC).*"""


def run(*command: str, text: str = "") -> str:
    return subprocess.run(command, input=text, capture_output=True, text=True, check=True).stdout


def write(name: str, comment: str, rows: dict[str, set[str]]) -> None:
    lines = [f"# {line}" for line in textwrap.wrap(f"{comment} Made by tests/include/derive_names.py.", 108)]
    for key, words in sorted(rows.items()):
        row = " ".join([f"{key}:", *sorted(words)])
        lines += textwrap.wrap(row, 110, subsequent_indent="  ", break_on_hyphens=False)
    (INCLUDE / "derived" / name).write_text("\n".join(lines) + "\n")


def is_public(name: str) -> bool:
    return re.fullmatch(r"[a-zA-Z]\w*", name) is not None


def argument_counts(code: TokenBuffer, item: Item) -> list[str]:
    """Returns `NAME/COUNT` for each number of arguments that a function takes."""
    at = code.find("(", item.name_at, item.end)
    if (
        at is None
        or not item.names
        or not is_public(item.names[0])
        or "delete" in code.texts[item.end - 2 : item.end]
    ):
        return []
    end, least, most = code.partner[at], 0, 0
    while at + 1 < end and code.texts[at + 1 : end] != ["void"]:
        start, at = at + 1, skip_element(code, at + 1)
        is_pack = code.find("...", start, at) is not None
        least += not is_pack and code.find("=", start, at) is None
        most += MOST_ARGUMENTS if is_pack else 1
    return [f"{item.names[0]}/{count}" for count in range(least, min(most, MOST_ARGUMENTS) + 1)]


@dataclass
class Declared:
    """What a library declares. A class's entry has the members of all its specialisations."""

    names: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))  # by namespace
    members: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    bases: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    constexpr: set[str] = field(default_factory=set)  # functions, with members as `class::name`
    overloads: dict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))  # "" is no class

    def add_namespace(self, code: TokenBuffer, start: int, end: int, path: str) -> None:
        for item in scan_declarations(code, start, end):
            if item.kind is Kind.USING or not item.qualifiers:
                self.names[path].update(filter(is_public, item.names))
            if item.kind in (Kind.NAMESPACE, Kind.LINKAGE):
                named = item.kind is Kind.NAMESPACE and code.texts[item.start] != "inline"
                inner = "::".join(filter(None, [path, *item.names[:1]])) if named else path
                self.add_namespace(code, item.body + 1, item.end - 1, inner)
            elif path and item.kind is Kind.TYPE and item.body and item.names:
                self.add_class(code, item)
            elif path and item.kind is Kind.FUNCTION:
                self.overloads[""].update([] if item.qualifiers else argument_counts(code, item))
                self.constexpr.update(item.names if "constexpr" in item.words else [])

    def add_class(self, code: TokenBuffer, item: Item) -> None:
        name = item.names[0]
        members = self.members[name]
        if "enum" in code.texts[item.start : item.name_at]:
            return
        if colon := code.find(":", item.name_at, item.body):
            self.bases[name].update(code.texts[colon : item.body])
        overloads = Counter()
        for member in scan_declarations(code, item.body + 1, code.partner[item.body], name):
            owner = "" if "friend" in member.words else f"{name}::"
            members.update(filter(is_public, member.names if owner else []))
            if member.kind is Kind.FUNCTION and "constexpr" in member.words:
                self.constexpr.update(owner + one for one in member.names)
            if member.kind is Kind.FUNCTION and owner:
                overloads.update(argument_counts(code, member))
        self.overloads[name] |= overloads

    def ancestors(self, name: str) -> list[str]:
        found = [name]
        for one in found:
            found += [base for base in self.bases[one] if base in self.members and base not in found]
        return found

    def with_inherited(self, name: str) -> set[str]:
        return {member for one in self.ancestors(name) for member in self.members.get(one, ())}


def libstdcxx(standard: int) -> Declared:
    text = run("g++", f"-std=c++{standard}", "-E", "-P", "-x", "c++", "-", text="#include <bits/stdc++.h>")
    declared = Declared()
    # One namespace at a time, since the whole is past the lexer's limit on a file's size.
    text = re.sub(r"(?m)^#.*", "", text)
    pending = ""
    for piece in re.split(r"(?m)^(?=namespace )", text):
        pending += piece
        bare = re.sub(r"'(\\.|[^'\\])'|\"(\\.|[^\"\\\n])*\"", "", pending)
        if bare.count("{") == bare.count("}"):
            file, pending = SourceFile("libstdc++", pending), ""
            code = TokenBuffer(tokenize(file), Span(file, 0, 0))
            declared.add_namespace(code, 0, code.end, "")
    assert not pending
    return declared


def ours(index: LibraryIndex) -> Declared:
    declared = Declared()
    for prefix, names in index.namespaces.items():
        for number in {number for numbers in names.values() for number in numbers}:
            if prefix.startswith("std::"):
                code = index.code(number)
                declared.add_namespace(code, 0, code.end, prefix.removesuffix("::"))
    return declared


def lacking_overloads(own: Declared, real: Declared) -> set[str]:
    """Compares the overloads of each name by how many there are for each number of arguments.

    A free function counts only if it has none for some number, as most of the rest are for other classes.
    """
    own_names = {each.partition("/")[0] for each in own.overloads[""]}
    found = {
        f"::{each}"
        for each in real.overloads[""].keys() - own.overloads[""].keys()
        if each.partition("/")[0] in own_names
    }
    for name in list(own.members):
        theirs, mine, homes = Counter(), Counter(), {}
        for counterpart in COUNTERPARTS.get(name, name).split():
            for ancestor in real.ancestors(counterpart):
                theirs |= real.overloads[ancestor]
        for ancestor in own.ancestors(name):
            mine |= own.overloads[ancestor]
            for each in own.overloads[ancestor]:
                homes.setdefault(each.partition("/")[0], []).append(ancestor)
        if is_public(name) or name in COUNTERPARTS:
            found |= {
                f"{home}::{each}" for each in theirs - mine for home in homes.get(each.partition("/")[0], [])
            }
    return found


def derive_standard(index: LibraryIndex) -> None:
    own, rows, earlier = ours(index), {}, defaultdict(set)
    own.members["numeric_limits"].clear()  # those of the widest types are empty
    for standard in (17, 20):
        real = libstdcxx(standard)
        found = {path: real.names[path] - own.names[path] for path in ("std", "std::chrono")}
        declared = set().union(*own.names.values())
        found["constexpr"] = {
            name for name in real.constexpr if name in declared or name.startswith("operator")
        }
        for name, members in own.members.items():
            counterparts = [one for one in COUNTERPARTS.get(name, name).split() if one in real.members]
            if counterparts and (is_public(name) or name in COUNTERPARTS):
                found[f"::{name}"] = set().union(*map(real.with_inherited, counterparts)) - members
                if any(one.startswith(f"{counterparts[0]}::") for one in real.constexpr):
                    found["constexpr"].add(f"{name}::")
        found["overloads"] = lacking_overloads(own, real)
        for key, names in found.items():
            if names - earlier[key] or standard == 17:
                rows[f"{standard} {key}"] = {name.replace(" ", "") for name in names - earlier[key]}
            earlier[key] |= names
    comment = (
        "What libstdc++ has from C++17 or C++20 on. `std` lists the names that are not in this library, and "
        "`::CLASS` the members that its class does not itself declare. `constexpr` lists the functions with "
        "a constexpr overload, and as `CLASS::` the classes with a constexpr member. `overloads` lists, as "
        "`CLASS::NAME/COUNT`, the functions that have more overloads for that many arguments."
    )
    write("standard.txt", comment, rows)


def nvcc(text: str, *options: str) -> str:
    with tempfile.TemporaryDirectory() as folder:
        (source := Path(folder) / "probe.cu").write_text(text)
        return run("nvcc", "-arch=sm_90", "-std=c++20", "-E", *options, str(source))


def derive_headers(index: LibraryIndex) -> None:
    """A name counts as declared if the preprocessed header mentions it, which errs towards accepting."""

    def words(text: str) -> set[str]:
        text = nvcc(text, "-Xcompiler", "-dD,-U__CUDA_ARCH__")  # the host's pass, which declares less
        code = re.sub(r'(?m)^#.*|"(\\.|[^"\\\n])*"', "", text)
        return {*re.findall(r"\w+", code), *re.findall(r"(?m)^#define (\w+)", text)}

    # Each name, with the library file that declares it.
    names = {name[:-2]: name[:-2] for name in index.namespaces if name.count("::") == 1}
    for name in ("std", "cuda", "at", "c10", "torch"):  # the first two go by member, the rest are PyTorch's
        del names[name]
    of_c = set()
    for prefix in ("", "std::", "cuda::", "cooperative_groups::"):
        for name, numbers in index.namespaces[prefix].items():
            file = Path(index.code(numbers[0]).spans[0].file.name)
            if file.parent.name == "c":
                if name.isidentifier() and name[0] != "_" and file.stem != "openmp":
                    names[prefix + name] = file.stem
                    of_c.add(prefix + name)
            elif name.isidentifier() and not re.match(BUILT_INS, name):
                names[prefix + name] = "sstream" if name.endswith("stringstream") else file.stem
    always, providers = words(""), defaultdict(set)
    for path in sorted(HEADERS.rglob("*")):
        header = str(path.relative_to(HEADERS))
        if not path.is_file() or header == "simt_predefined.h" or header.startswith(INSTALLED_APART):
            continue
        mentioned = words(f"#include <{MOVED_HEADERS.get(header, header)}>")
        providers[""].add(header)
        for name in names:
            word = WITNESSES.get(name, name.rpartition("::")[2])
            namespace = name.rpartition("::")[0] or word
            if {word, namespace} <= mentioned and word not in always and "::__" not in name:
                providers[name].add(header)
    known, rows = providers.pop(""), defaultdict(set)
    sizes = {header: sum(header in listed for listed in providers.values()) for header in known}
    for name, listed in providers.items():
        # The one to suggest comes first: the name's own, its file's, or the one that brings least with it.
        own, usual = (
            name.removeprefix("std::").replace("::", "/"),
            USUAL_HEADERS.get(names[name], names[name]),
        )
        if name in of_c:
            usual = next((one for one in USUAL_C_HEADERS if one in listed), usual)
        first = min(listed, key=lambda one: (one.removesuffix(".h") != own, one != usual, sizes[one], one))
        rows[" ".join([first, *sorted(listed - {first})])].add(name)
    for table, whose, kept in (
        ("headers.txt", "CUDA and C++", names.keys() - of_c),
        ("c_headers.txt", "C", of_c),
    ):
        comment = f"The names of {whose} that need one of some headers, and come with nothing else."
        write(table, comment, {key: row & kept for key, row in rows.items() if row & kept})


def derive_macros() -> None:
    def macros(compiler: str, language: str, text: str = "") -> set[str]:
        lines = run(compiler, "-dM", "-E", "-x", language, "-", text=text).splitlines()
        return {line.removeprefix("#define ").strip() for line in lines}

    def name_of(definition: str) -> str:
        return re.match(r"\w+", definition)[0]

    eager = set(re.findall(r"(?m)^#define (\w+)", (HEADERS / "simt_predefined.h").read_text()))
    in_c, in_cpp = macros("gcc", "c"), macros("g++", "c++")
    of_library = ("__cpp_lib_", "__GLIBCXX__", "_GLIBCXX_RELEASE")
    in_cpp |= {one for one in macros("g++", "c++", "#include <version>") if one.startswith(of_library)}
    with tempfile.NamedTemporaryFile(suffix=".cu") as source:
        steps = subprocess.run(["nvcc", "--dryrun", "-E", source.name], capture_output=True, text=True).stderr
    in_cuda = {f"{name} {value or 1}" for name, value in re.findall(r"-D(__\w+)=?(\w*)", steps)}
    lines = ["// The compilers' rarer macros, by language. Made by tests/include/derive_names.py."]
    for language, found in (("all", in_c & in_cpp), ("c", in_c - in_cpp), ("c++", in_cpp - in_c | in_cuda)):
        kept = (one for one in sorted(found) if not re.fullmatch(WITHHELD_MACROS, name_of(one)))
        lines += [f"{language} {one}" for one in kept if one[0] == "_" and name_of(one) not in eager]
    (INCLUDE / "derived" / "macros.txt").write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    (INCLUDE / "derived").mkdir(exist_ok=True)
    library = LibraryIndex()
    derive_macros()
    derive_standard(library)
    derive_headers(library)
