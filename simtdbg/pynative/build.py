"""Compiles restricted Python to machine code once, keeps that on disk, and loads it.

Any thread may use it.
"""

import ctypes
import sys
import threading
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from functools import cache, partial
from pathlib import Path
from typing import Any

import llvmlite
from llvmlite import binding

from simtdbg.base.cache import cached, sources_digest

PACKAGE = Path(__file__).parents[1]

# All modules share LLVM's one context, so one thread at a time compiles or loads.
_LOCK = threading.RLock()
# LLVM's execution engines, by the name of their code. None is freed, since any thread may be running in it.
_LOADED: dict[str, Any] = {}


@cache
def _host() -> tuple[str, Any]:
    """Returns the processor's name and features. Asking for them is slow in a virtual machine."""
    return binding.get_host_cpu_name(), binding.get_host_cpu_features()


def _target_machine() -> Any:
    name, features = _host()
    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    return binding.Target.from_default_triple().create_target_machine(
        cpu=name,
        features=features.flatten(),
        opt=2,
        jit=True,
    )


def _compile(entries: Mapping[str, Callable[..., Any]], purpose: str) -> bytes:
    """Translates and optimises the entries, and returns an object file."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TimeElapsedColumn

    from simtdbg.pynative.translator import Translator

    print(f"simtdbg: compiling {purpose} for this processor; this is done once", file=sys.stderr, flush=True)
    columns = "{task.description}", BarColumn(), TimeElapsedColumn()
    progress = Progress(
        *columns,
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        disable=not sys.stderr.isatty(),
    )
    with progress:
        task, translator = progress.add_task("translating", total=3), Translator()
        for name, entry in entries.items():
            translator.export(name, entry)
            progress.advance(task, 1 / len(entries))
        progress.update(task, description="optimising")
        target = _target_machine()
        module = _parsed(translator.module, target)
        passes = binding.create_pass_builder(target, binding.create_pipeline_tuning_options(speed_level=1))
        passes.getModulePassManager().run(module, passes)
        progress.update(task, description="generating code", completed=2)
        code: bytes = target.emit_object(module)
    return code


def _parsed(source: Any, target: Any) -> Any:
    module = binding.parse_assembly(str(source))
    module.triple, module.data_layout = target.triple, str(target.target_data)
    module.verify()
    return module


def has_feature(name: str) -> bool:
    """Returns whether this processor has an extension, by LLVM's name for it."""
    return bool(_host()[1].get(name))


def processor() -> bytes:
    """Returns a description of all that machine code depends on, besides its source."""
    return f"{llvmlite.__version__} {sys.platform} {_host()[1].flatten()}".encode()


def compile_module(source: Any) -> bytes:
    """Optimises an LLVM module, and returns an object file.

    The module's `readnone` functions are first moved out of loops as if they read nothing, and then inlined.
    """
    with _LOCK:
        target = _target_machine()
        module = _parsed(str(source).replace(" readnone", " memory(none) speculatable willreturn"), target)
        options = binding.create_pipeline_tuning_options(speed_level=1)
        options.loop_unrolling = False
        passes = binding.create_pass_builder(target, options)
        for function in (each for each in module.functions if not each.is_declaration):
            passes.getFunctionPassManager().run(function, passes)
        last = binding.create_new_module_pass_manager()
        last.add_always_inliner_pass()
        last.add_sroa_pass()
        last.add_instruction_combine_pass()
        last.add_simplify_cfg_pass()
        last.run(module, binding.create_pass_builder(target, options))
        code: bytes = target.emit_object(module)
    return code


def load_function(code: bytes, name: str, symbols: Mapping[str, int]) -> tuple[int, object]:
    """Loads an object file. Returns a function's address, and an object that keeps it loaded."""
    with _LOCK:
        for symbol, address in symbols.items():
            binding.add_symbol(symbol, address)
        engine = _load_object(code)
        return engine.get_function_address(name), engine


def _load_object(code: bytes) -> Any:
    engine = binding.create_mcjit_compiler(binding.parse_assembly(""), _target_machine())
    engine.add_object_file(binding.ObjectFileRef.from_data(code))
    engine.finalize_object()
    return engine


class NativeCode:
    """A set of compiled entries. Each takes the arena's address, then its integer and record parameters."""

    def __init__(
        self,
        name: str,
        purpose: str,
        entries: Mapping[str, Callable[..., Any]],
        module: str,
        meanwhile: Callable[[], AbstractContextManager[object]] = nullcontext,
    ) -> None:
        """Loads the code from the cache, or compiles it within the context manager `meanwhile`.

        `module` names the module that lists the entries. All that it imports is part of the cache's key.
        """

        def make() -> bytes:
            with meanwhile():
                return _compile(entries, purpose)

        with _LOCK:
            if name not in _LOADED:
                inputs = [processor(), sources_digest(module)]
                _LOADED[name] = _load_object(cached(name, inputs, make))
        self._entries = entries
        self._engine = _LOADED[name]

    def address(self, name: str) -> int:
        address: int = self._engine.get_function_address(name)
        return address

    def function(self, name: str) -> Callable[..., int]:
        """Returns an entry as a Python function. Other Python threads run while it does."""
        entry = self._entries[name]
        function, fixed = (entry.func, len(entry.keywords)) if isinstance(entry, partial) else (entry, 0)
        parameters = [ctypes.c_int64] * (1 + function.__code__.co_argcount - fixed)
        return ctypes.CFUNCTYPE(ctypes.c_int64, *parameters)(self.address(name))
