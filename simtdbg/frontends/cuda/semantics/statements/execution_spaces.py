"""Applies nvcc's rules on what a function that runs on only one side may call and use.

A `__host__ __device__` function is left alone here, since nvcc only warns about it. Lowering rejects those of
its calls that the other side really reaches.
"""

from __future__ import annotations

from pathlib import Path

from simtdbg.base.errors import CompileError
from simtdbg.base.source import Span
from simtdbg.frontends.cuda import derived
from simtdbg.frontends.cuda.semantics.model import diagnostics, tree
from simtdbg.frontends.cuda.semantics.model.entities import Function
from simtdbg.frontends.cuda.semantics.model.program import UnitSettings
from simtdbg.frontends.cuda.semantics.model.scopes import ScopeKind
from simtdbg.frontends.cuda.semantics.model.types import Class, innermost, is_arithmetic
from simtdbg.frontends.cuda.syntax.declaration_skeleton import CONSTRUCTOR, CONVERSION

_SIDES = frozenset({"__host__", "__device__", "__global__"})
# The word in the macros, such as `__CUDA_NO_HALF_OPERATORS__`, that take parts of each type away.
_SMALL_FLOATS = {
    "__half": "HALF",
    "__half2": "HALF2",
    "__nv_bfloat16": "BFLOAT16",
    "__nv_bfloat162": "BFLOAT162",
}


def runs_only_on_device(function: Function) -> bool:
    """Tells whether a function is device code. A plain lambda follows the function around it."""
    if "lambda" in function.words and not function.words & _SIDES:
        block = function.scope.enclosing(ScopeKind.BLOCK)
        return bool(block and block.frame and runs_only_on_device(block.frame.function))
    return function.is_device_only


def check(function: Function, body: tree.Body) -> None:
    """Raises an error for the first thing in a user's function that its side may not use."""
    unit = function.scope.program.settings_in(function.scope)
    if unit is None or "defaulted" in function.words:
        return
    on_device = runs_only_on_device(function)
    on_host = not function.words & {"__device__", "__global__", "lambda", "constexpr"}
    folded = body.scope.frame.folded if body.scope.frame else []
    is_instance = function.scope.templated or bool(function.template)
    # g++ does not see device code, nor an instance that only device code needs.
    seen_by_host = not on_device and not (is_instance and function.words & {"__device__", "constexpr"})
    # nvcc compiles any other function only if it is used.
    always_compiled = not (is_instance or function.scope.record or function.scope.internal) and not (
        function.words & {"inline", "static", "constexpr"}
    )
    for node in tree.expressions_in([body.statements, folded]):
        reject_narrowing(node, seen_by_host)
        if isinstance(node, tree.VariableRef) and on_device and always_compiled:
            _check_variable(node)
        if isinstance(node, tree.Call) and (callee := node.function) and not node.span.file.library:
            _check_small_float(callee, unit, node.span)
            if on_device or on_host:
                _check_call(callee, on_device, unit, node.span)


def reject_narrowing(node: tree.Expr, on_host: bool) -> None:
    if (found := node.narrowed) and (on_host or not found.only_on_host):
        raise CompileError(f"braces cannot narrow {found.span.phrase} to '{found.type}'; cast it", found.span)


def _check_variable(node: tree.VariableRef) -> None:
    """Rejects a host's variable in device code. Lowering does so too, but only for code that is reached."""
    variable = node.variable
    is_global = variable.static and not (variable.space or variable.frame or variable.scope.library)
    if is_global and not (variable.constexpr or innermost(variable.type).const or node.span.file.library):
        raise diagnostics.host_variable(variable.name, node.span)


def _check_call(callee: Function, on_device: bool, unit: UnitSettings, span: Span) -> None:
    words = callee.words
    if words & {"lambda", "defaulted", "implicit"} or callee.name.startswith("__simt_"):
        return
    if on_device:
        for_both = callee.scope.library and not words & _SIDES and not _is_standard(callee)
        allowed = for_both or "__device__" in words
    else:
        allowed = not callee.is_device_only
    is_constexpr = "constexpr" in words or _is_constexpr_in_libstdcxx(callee, unit)
    if allowed or (is_constexpr and unit.relaxed_constexpr):
        return
    own, caller = ("__host__", "device") if on_device else ("__device__", "host")
    hint = "" if callee.scope.library else "; mark it __host__ __device__ if both need it"
    if is_constexpr:
        own, hint = f"constexpr {own}", f" without --expt-relaxed-constexpr{hint}"
    raise CompileError(
        f"'{callee.full_name}' is a {own} function, which {caller} code cannot call{hint}", span
    )


def _is_standard(function: Function) -> bool:
    """Tells whether a function is libstdc++'s, apart from the few that nvcc also gives to the device."""
    record = function.scope.record
    for_both = record.name == "initializer_list" if record else function.name in ("move", "forward")
    if for_both and (record or len(function.type.parameters) == 1):
        return False
    return function.scope.prefix.startswith("std::") and Path(function.span.file.name).parent.name == "std"


def _is_constexpr_in_libstdcxx(function: Function, unit: UnitSettings) -> bool:
    if not (function.scope.library and _is_standard(function)):
        return False
    owner = function.scope.enclosing(ScopeKind.CLASS)
    name = f"{owner.record.name}::" if owner and owner.record else function.name
    return name in (derived.standard_names("constexpr", unit.standard) or ())


def _check_small_float(callee: Function, unit: UnitSettings, span: Span) -> None:
    """Rejects an operator or conversion of a 16-bit float that a macro has taken away."""
    if not callee.scope.library:
        return
    types = [one.referent for one in callee.type.parameters]
    if callee.record and callee.name in (CONSTRUCTOR, CONVERSION, "operator="):
        owner, part = callee.record, "CONVERSIONS"
        if not any(map(is_arithmetic, [*types, callee.type.result])):
            return
    elif callee.name.startswith("operator") and not callee.record and types and isinstance(types[0], Class):
        owner, part = types[0].record, "OPERATORS"
    else:
        return
    if (macro := f"__CUDA_NO_{_SMALL_FLOATS.get(owner.name)}_{part}__") in unit.macros:
        raise CompileError(f"'{owner.name}' has no {part.lower()}, since {macro} is defined", span)
