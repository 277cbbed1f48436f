"""One file of a program: its entry in the disk cache, and its compiler if the entry does not do.

An entry is found by the file's name and flags. It holds for the same text, the same answers about headers,
and the same simtdbg. Its object code holds only where the other files are as it assumed.
"""

from __future__ import annotations

import hashlib
import os
import zlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from simtdbg.base.cache import read_entry, write_entry
from simtdbg.base.errors import CompileError, UnsupportedError
from simtdbg.base.inputs import DISK
from simtdbg.base.observed import Answer, ObservedFiles, installation, names_the_time
from simtdbg.base.source import SourceFile
from simtdbg.frontends.cuda import capacity, object_code
from simtdbg.frontends.cuda.object_code import (
    NEEDS_OPENMP,
    Facts,
    Item,
    ObjectCode,
    OtherFiles,
    Summary,
    Symbol,
)
from simtdbg.frontends.interface import (
    BufferArgument,
    CompileOptions,
    FrontEnd,
    KernelInfo,
    KernelTemplateParameter,
    ParsedLaunch,
    Symbols,
)
from simtdbg.ir.expressions import CompiledExpression
from simtdbg.ir.serialization import IR_CLASSES, FileFields, classes_in, dump, load

if TYPE_CHECKING:
    from simtdbg.frontends.cuda.driver import Preprocessed
    from simtdbg.frontends.cuda.separate.compiler import UnitCompiler

MOST_VARIANTS = 4

Result = TypeVar("Result")

_NAME = "unit"
_PACKAGE = f"{Path(__file__).parents[3]}{os.sep}"


@dataclass
class _Variant:
    """The file's code for the programs in which some assumptions hold."""

    assumptions: Facts = field(default_factory=dict)
    symbols: list[Symbol] = field(default_factory=list)
    code: bytes = b""
    has_tried_all: bool = False
    is_checked: bool = False


@dataclass
class _Entry:
    source: bytes  # a digest
    traits: list[str]
    usage: bytes
    likely_facts: Facts  # those of the last compilation, perhaps of an earlier text
    answers: list[Answer] = field(default_factory=list)
    summary: bytes = b""
    assumptions: Facts = field(default_factory=dict)  # the summary's
    variants: list[_Variant] = field(default_factory=list)


_CLASSES = (
    *IR_CLASSES,
    *classes_in(object_code),
    *(_Entry, _Variant, capacity.Usage, Symbols, KernelInfo, KernelTemplateParameter),
    *(ParsedLaunch, BufferArgument, CompiledExpression),
)


class Surroundings:
    """What the units of one program share."""

    def __init__(self, sources: Sequence[SourceFile]) -> None:
        self.sources = sources
        self.facts: dict[str, bool | object_code.CFunction] = {}
        self.kernel_names: list[str] = []
        self.files: dict[FileFields, SourceFile] = {}  # so that a header is one object in all units

    def bear_out(self, assumptions: Facts) -> bool:
        return all(self.facts.get(question, False) == answer for question, answer in assumptions.items())


class CachedUnit:
    def __init__(self, file: SourceFile, options: CompileOptions, program: Surroundings) -> None:
        self.file, self.options, self._program = file, options, program
        self._files = ObservedFiles(options.files, options.before_open)
        self._found: dict[FileFields, SourceFile] = {}
        text = file.text.encode(errors="surrogatepass")
        self._digest = hashlib.sha256(text).digest()
        self._names_the_time = names_the_time(text + ascii(options.defines).encode())
        self._preprocessed: Preprocessed | None = None
        self._unused: UnitCompiler | None = None  # it has read the declarations, and nothing more
        self._code: ObjectCode | None = None
        stored = read_entry(_NAME, self._key)
        entry: _Entry | None = load(stored, _CLASSES) if stored else None
        self.likely_facts = entry.likely_facts if entry else {}
        is_current = entry and entry.source == self._digest and self._files.still_give(entry.answers)
        self._stored = entry if is_current else None

    @cached_property
    def _key(self) -> list[bytes]:
        file, options = self.file, self.options
        flags = replace(options, files=DISK, before_open=None, per_file={}, front_end=FrontEnd.BUILTIN)
        confined = [*(each.name for each in self._program.sources), *map(str, options.include_dirs)]
        confinement = [*map(os.path.realpath, confined)] if options.confine_includes else None
        place = (os.path.abspath(file.name), file.name, file.is_c, confinement)
        return [installation(), ascii((place, flags)).replace(repr(DISK), "").encode()]

    @property
    def has_stored_code(self) -> bool:
        return bool(self._stored and any(each.code for each in self._stored.variants))

    @cached_property
    def _entry(self) -> _Entry:
        if self._stored:
            return self._stored
        from simtdbg.frontends.cuda.semantics.analysis import traits_of

        self._preprocessed = source = self._preprocess()
        traits = [*traits_of(source.code), *[NEEDS_OPENMP] * source.needs_openmp]
        usage = self._dump(capacity.usage_of(source.code), source.included)
        return _Entry(self._digest, traits, usage, self.likely_facts)

    @property
    def traits(self) -> list[str]:
        return self._entry.traits

    @property
    def usage(self) -> capacity.Usage:
        usage: capacity.Usage = self._load(self._entry.usage)
        return usage

    def _preprocess(self) -> Preprocessed:
        from simtdbg.frontends.cuda.driver import preprocess

        options = replace(self.options, files=self._files, before_open=self._files.before_open)
        return preprocess(self.file, options, self._program.sources)

    def _new_compiler(self) -> UnitCompiler:
        from simtdbg.frontends.cuda.separate.compiler import UnitCompiler

        compiler, source, self._unused, self._preprocessed = self._unused, self._preprocessed, None, None
        others = OtherFiles(self._program.facts, self._program.kernel_names)
        return compiler or UnitCompiler(source or self._preprocess(), others)

    @cached_property
    def compiler(self) -> UnitCompiler:
        """The compiler for requests. It lasts, since a debugger's expression needs its scopes."""
        return self._new_compiler()

    @cached_property
    def summary(self) -> Summary:
        if not self._entry.summary:
            self._read_declarations()
        summary: Summary = self._load(self._entry.summary)
        return summary

    def _read_declarations(self) -> None:
        self._unused = compiler = self._new_compiler()
        self._entry.summary = self._dump(compiler.summary(), compiler.source.included)
        self._entry.assumptions = dict(compiler.others.assumptions)
        self._stored = None

    def settle(self) -> None:
        """Reads the declarations again if that assumed something wrong. Call it once all facts are known."""
        if not self._program.bear_out(self._entry.assumptions):
            self._unused = None
            self._read_declarations()
            vars(self).pop("summary", None)

    @cached_property
    def _variant(self) -> _Variant:
        suitable = (each for each in self._entry.variants if self._program.bear_out(each.assumptions))
        return next(suitable, _Variant())

    @property
    def symbols(self) -> list[Symbol]:
        """What `code` was asked to have."""
        return self._variant.symbols

    @property
    def code(self) -> ObjectCode | None:
        """A copy of the latest object code, which the link may change."""
        if self._code is None and self._variant.code:
            self._code = self._load(self._variant.code)
        return self._code

    def compile_all(self) -> None:
        """Compiles and checks all that other files may need, so that their edits cost this one nothing.

        If any of that fails, none is kept. `compile` then fails only for what the program does need.
        """
        if self._variant.has_tried_all:
            return
        compiler = self._new_compiler()
        with suppress(CompileError, UnsupportedError, RecursionError):
            symbols = list(dict.fromkeys([*compiler.offered(self.summary), *self.symbols]))
            compiler.lower(symbols)
            compiler.check()
            self._keep_code(symbols, compiler)
            self._variant.is_checked = True
        self._variant.has_tried_all = True
        self._save_variant(compiler)

    def compile(self, symbols: Sequence[Symbol]) -> None:
        """Replaces `code` by one that has these symbols too."""
        self._keep_code([*self.symbols, *symbols], self.compiler)
        self._save_variant(self.compiler)

    def check(self) -> None:
        if not self._variant.is_checked:
            self.compiler.check()
            self._variant.is_checked = True
            self._save_variant(self.compiler)

    def copy_of(
        self, result: Result, roots: Sequence[Item], is_expression: bool = False
    ) -> tuple[Result, ObjectCode]:
        """Returns a copy of something that `compiler` has made, with the object code of its roots."""
        made = result, self.compiler.compile([], roots, is_expression)
        copy: tuple[Result, ObjectCode] = self._load(self._dump(made, self.compiler.source.included))
        return copy

    def _keep_code(self, symbols: list[Symbol], compiler: UnitCompiler) -> None:
        code = self._dump(compiler.compile(symbols), compiler.source.included)
        self._variant.symbols, self._variant.code, self._code = symbols, code, None

    def _save_variant(self, compiler: UnitCompiler) -> None:
        entry, variant = self._entry, self._variant
        variant.assumptions = {**variant.assumptions, **compiler.others.assumptions}
        entry.likely_facts = {question: answer for question, answer in variant.assumptions.items() if answer}
        entry.variants = [variant, *(each for each in entry.variants if each is not variant)][:MOST_VARIANTS]
        self._stored = None
        self.save()

    @property
    def is_saved(self) -> bool:
        return self._entry is self._stored

    def save(self) -> None:
        """Writes the entry, unless the cache has it."""
        entry = self._entry
        if not (self.is_saved or self._names_the_time or self._files.depends_on_time):
            entry.answers, self._stored = self._files.answers, entry
            write_entry(_NAME, self._key, dump(entry, _CLASSES))

    def _dump(self, value: object, included: set[SourceFile]) -> bytes:
        def can_be_read(file: SourceFile) -> bool:
            return file.name.startswith(_PACKAGE) if file.library else file in included

        return zlib.compress(dump(value, _CLASSES, can_be_read), 1)

    def _load(self, data: bytes) -> Any:
        return load(zlib.decompress(data), _CLASSES, self._file_of)

    def _file_of(self, fields: FileFields) -> SourceFile:
        name, text, library, included_from_c = fields
        if fields == (self.file.name, None, self.file.library, self.file.included_from_c):
            return self.file
        known = self._program.files if library else self._found  # two units may hold two versions of a header
        if fields not in known:
            text = (
                SourceFile.read(Path(name), DISK if library else self._files).text if text is None else text
            )
            whole = name, text, library, included_from_c
            known[fields] = self._program.files.setdefault(whole, SourceFile(*whole))
        return known[fields]
