"""The objects, libraries and executables that a build under `simtdbg exec` makes.

Each is a text file whose last line holds translation units: a source, its flags, and every file that it read.
So what is linked does not depend on the sources staying as they are, and needs nothing else from the disk.
"""

import base64
import json
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from functools import lru_cache
from pathlib import Path
from typing import Any, get_args, get_origin

from simtdbg.base.errors import UsageError
from simtdbg.base.inputs import SealedFiles
from simtdbg.base.source import SourceFile
from simtdbg.frontends.architectures import architecture_for
from simtdbg.frontends.interface import CompileOptions
from simtdbg.frontends.source_size import MAX_SOURCE_SIZE, too_large
from simtdbg.passes.float_modes import FloatOptions

OBJECT_MARK = "#!/bin/sh\n# Built under `simtdbg exec`, in format "
FORMAT = 1
MOST_UNPACKED_BYTES = 256 << 20


@dataclass(frozen=True)
class Unit:
    """One compiled source file."""

    source: str
    language: str  # "c", "c++" or "cuda"
    include_dirs: list[str] = field(default_factory=list)
    preincludes: list[str] = field(default_factory=list)
    defines: dict[str, str] = field(default_factory=dict)
    undefines: list[str] = field(default_factory=list)
    cplusplus: str = ""
    relaxed_constexpr: bool = False
    architectures: list[int] = field(default_factory=list)
    floats: dict[str, bool] = field(default_factory=dict)
    identities: dict[str, str] = field(default_factory=dict)  # as in `RecordedFiles`
    contents: dict[str, str] = field(default_factory=dict)  # with a character for each byte
    # For choosing an archive's members. A unit whose symbols are not known is always linked.
    has_symbols: bool = False
    symbols: dict[str, str] = field(default_factory=dict)  # what it alone may define, by link name
    mentions: list[str] = field(default_factory=list)

    @property
    def float_options(self) -> FloatOptions:
        usual = vars(FloatOptions())
        return FloatOptions(**{name: self.floats.get(name, value) for name, value in usual.items()})

    def files(self) -> SealedFiles:
        files = SealedFiles()
        files.identities = self.identities
        files.contents = {name: _bytes_of(text) for name, text in self.contents.items()}
        return files

    def opened(self, shared: CompileOptions) -> tuple[SourceFile, CompileOptions]:
        """Returns the source, and the options for compiling it within a program that has `shared`."""
        on_device = self.language == "cuda"
        options = replace(
            shared,
            include_dirs=[*map(Path, self.include_dirs)],
            preincludes=self.preincludes,
            defines={**({"__CUDACC__": "1"} if on_device else {}), **self.defines, **shared.defines},
            undefines=[*self.undefines, *shared.undefines, *([] if on_device else ["__NVCC__"])],
            cplusplus=self.cplusplus or None,
            relaxed_constexpr=self.relaxed_constexpr or shared.relaxed_constexpr,
            cuda_arch=architecture_for(self.architectures, shared.cuda_arch) or shared.cuda_arch,
            floats=self.float_options if shared.floats == FloatOptions() else shared.floats,
            has_architecture=True,
        )
        try:
            source = SourceFile.read(Path(self.source), shared.files)
        except OSError as error:
            raise UsageError(f"cannot read {self.source}: {error.strerror}") from None
        if len(source.text) > MAX_SOURCE_SIZE:
            raise too_large(self.source, None)
        return replace(source, included_from_c=self.language == "c"), options


@lru_cache(maxsize=4096)  # so that units share a header's bytes as they share its text
def _bytes_of(text: str) -> bytes:
    return text.encode("latin-1", "replace")


def pack(units: Sequence[Unit], script: str = "exit 126") -> bytes:
    """Returns a file that holds the units. Running it runs `script`, which must not come to an end."""
    texts: dict[str, int] = {}  # most headers are in many units
    rows = [
        vars(unit)
        | {"contents": {name: texts.setdefault(text, len(texts)) for name, text in unit.contents.items()}}
        for unit in units
    ]
    packed = base64.b64encode(zlib.compress(json.dumps([rows, [*texts]]).encode())).decode()
    return f"{OBJECT_MARK}{FORMAT}.\n{script}\n# {packed}\n".encode(errors="surrogateescape")


def is_object(file: SourceFile) -> bool:
    return file.text.startswith(OBJECT_MARK)


def _has_type(value: object, type: Any) -> bool:
    if get_origin(type) is None:
        return isinstance(value, type)
    items = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return isinstance(value, get_origin(type)) and all(isinstance(each, get_args(type)[-1]) for each in items)


@lru_cache(maxsize=4)
def units_of(file: SourceFile) -> list[Unit]:
    if not file.text.startswith(f"{OBJECT_MARK}{FORMAT}.\n"):
        raise UsageError(f"{file.name} was built by a later version of simtdbg; build it again")
    try:
        packed = base64.b64decode(file.text.rstrip().rpartition("\n# ")[2], validate=True)
        rows, texts = json.loads(zlib.decompressobj().decompress(packed, MOST_UNPACKED_BYTES))
        units = [
            Unit(**row | {"contents": {name: texts[number] for name, number in row["contents"].items()}})
            for row in rows
        ]
        if all(_has_type(getattr(unit, each.name), each.type) for unit in units for each in fields(Unit)):
            return units
    except (ValueError, TypeError, LookupError, AttributeError, RecursionError, zlib.error):
        pass
    raise UsageError(f"{file.name} is damaged; build it again")


def linked_units(files: Sequence[SourceFile]) -> list[Unit]:
    """Returns the units of a program's files, or none if those are sources."""
    if not any(map(is_object, files)):
        return []
    if not all(map(is_object, files)):
        raise UsageError("what `simtdbg exec` has built cannot be linked with source files")
    if not (units := [unit for file in files for unit in units_of(file)]):
        raise UsageError(f"{files[0].name} holds no code")
    return units


def unpacked(units: Sequence[Unit], options: CompileOptions) -> tuple[list[SourceFile], CompileOptions]:
    """Returns what a front end takes for these units, which reads nothing but them."""
    shared = replace(options, confine_includes=False, before_open=None, files=SealedFiles())
    per_file = dict(unit.opened(replace(shared, files=unit.files())) for unit in units)
    on_device = [
        each.cuda_arch for each, unit in zip(per_file.values(), units, strict=True) if unit.language == "cuda"
    ]
    return [*per_file], replace(
        shared, per_file=per_file, cuda_arch=max(on_device, default=options.cuda_arch)
    )
