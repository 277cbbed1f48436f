"""Compiles shuffles, votes, `mma` and `__syncwarp`, for when every lane that is named is running."""

from simtdbg.engine.core.state.records import Flag, Warp
from simtdbg.engine.core.state.registers import all_lanes, bits_type
from simtdbg.engine.core.state.units import SiteKind
from simtdbg.engine.core.sync.collectives import Collective, source_lanes
from simtdbg.engine.jit.codegen.builder import Term
from simtdbg.engine.jit.codegen.emitter import Emitter, Lanes
from simtdbg.engine.jit.codegen.logs import log_event
from simtdbg.ir.intrinsics import MMA_DEPTH, mma_factor_lanes
from simtdbg.ir.scalars import Scalar
from simtdbg.pynative.build import has_feature
from simtdbg.pynative.values import call_external

S32, U32, S64, U64 = Scalar.S32, Scalar.U32, Scalar.S64, Scalar.U64
_PERMUTED = 16  # words in a register of AVX-512


def collective(out: Emitter) -> None:
    code, xp = out.node.code, out.xp
    if code.index == Collective.MMA:
        _multiply(out)
        return
    named = out.read(code.a, S64)
    is_uniform = not named.is_vector and not named.stride and len(named.parts) == 1
    members = (named.parts[0] if is_uniform else out.vector(named)) & all_lanes(out.lanes)
    elsewhere = out.field(Warp, out.warp, "live") & ~out.mask
    if is_uniform:
        out.require(((members & elsewhere) | (out.mask & ~members)) == 0)
    else:
        own = out.constants([1 << lane for lane in range(out.lanes)], S64)
        out.require_of_lanes(((members & out.splat(elsewhere, out.lanes)) | (own & ~members)) == 0)
    present = members & out.splat(out.mask, members.width)
    if code.index == Collective.SYNC_WARP:
        if not is_uniform and out.plan.checks:
            out.require_of_lanes(present == out.splat(out.mask, out.lanes))
        log_event(out, SiteKind.WARP_SYNC)
    elif code.index == Collective.BALLOT:
        votes = out.mask_of(out.vector(out.read(code.b, S32)) != 0)
        out.write_result(Lanes([present & out.splat(votes, members.width)]))
    else:
        takers = xp.cast(present if out.plan.checks else out.mask, bits_type(out.lanes // 8))
        _shuffle(out, takers if takers.width > 1 else out.splat(takers, out.lanes))


def _multiply(out: Emitter) -> None:
    code = out.node.code
    scalar = Scalar.F64 if code.flags & Flag.WIDE else Scalar.F32
    out.require(out.mask == all_lanes(out.lanes))
    left, right, total = (out.vector(out.read(each, scalar, True)) for each in (code.b, code.c, code.table))
    for k in range(MMA_DEPTH):
        rows, columns = zip(*(mma_factor_lanes(lane, code.size, k) for lane in range(out.lanes)), strict=True)
        total = out.xp.exact("fma", out.shuffle(left, rows), out.shuffle(right, columns), total)
    if scalar is Scalar.F32:
        out.write_with_device_nan(Lanes([total]))
    else:
        out.write_result(Lanes([total]))


def _shuffle(out: Emitter, takers: Term) -> None:
    """Emits a shuffle. `takers` are the lanes that can be read from: with checks on, no other may be."""
    code, xp = out.node.code, out.xp
    selector, group_size = (out.vector(out.read(each, S32)) for each in (code.c, code.table))
    sources = out.inline(source_lanes, code.index, selector, group_size, out.lanes)
    takes_part = ((takers >> xp.cast(sources, takers.scalar)) & 1) != 0
    if code.flags & Flag.WIDE:
        value = out.vector(out.read(code.b, U64))
        low, high = (
            xp.cast(_permuted(out, xp.cast(each, U32), sources), U64) for each in (value, value >> 32)
        )
        result = low | (high << 32)
    else:
        result = _permuted(out, out.vector(out.read(code.b, U32)), sources)
    if out.plan.checks:
        out.require_of_lanes(takes_part)
    else:
        result = xp.where(takes_part, result, xp.like(result, 0))
    out.write_result(Lanes([result]))


def _permuted_by_eights(out: Emitter, words: Term, sources: Term) -> Term:
    eighths = [range(first, first + 8) for first in range(0, out.lanes, 8)]
    parts, results = [out.shuffle(words, each) for each in eighths], []
    for own in (out.shuffle(sources, each) for each in eighths):
        choices = [
            part.holding(call_external(out.llvm, "llvm.x86.avx2.permd", part.llvm.type, part.llvm, own.llvm))
            for part in parts
        ]
        while len(choices) > 1:
            is_upper = (own & (out.lanes // len(choices))) != 0
            pairs = zip(choices[::2], choices[1::2], strict=True)
            choices = [out.xp.where(is_upper, upper, lower) for lower, upper in pairs]
        results += choices
    return out.concatenate(results)


def _permuted(out: Emitter, words: Term, sources: Term) -> Term:
    if not out.has_wide_masks and has_feature("avx2"):
        return _permuted_by_eights(out, words, sources)
    if not out.has_wide_masks or out.lanes != 2 * _PERMUTED:
        table = out.scratch("lane_elements")
        out.store(table, words)
        return out.gather(table, out.xp.cast(sources, U32) << 2, U32, out.active)
    halves = range(_PERMUTED), range(_PERMUTED, 2 * _PERMUTED)
    low, high = (out.shuffle(words, each) for each in halves)
    name = "llvm.x86.avx512.vpermi2var.d.512"
    chosen = (
        call_external(out.llvm, name, low.llvm.type, low.llvm, out.shuffle(sources, each).llvm, high.llvm)
        for each in halves
    )
    return out.concatenate([low.holding(each) for each in chosen])
