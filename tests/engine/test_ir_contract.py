"""What any front end may rely on, shown on IR that is written by hand. Most cases skip the passes."""

import struct

import numpy as np
import pytest

from simtdbg.ir.operations import OPERATIONS, Mode
from tests.debugger.support import Driver
from tests.ir.running import program_of, run_text


def kernel(body, out="s32 out[4]", parameters="", **options):
    text = f"global {out}\nkernel k({parameters})\nspecial t, thread_x\n{body}"
    return run_text(text, **{"passes": False} | options)


def test_arguments_calls_and_a_loop():
    body = """
        mov.s32 sum, 0
        loop:
        call sum, plus(sum, t)
        sub.s32 n, n, 1
        branch.gt.s32 n, 0, then loop, else done
        done:
        st.s32 out[t], sum
        return
        device plus(s32 a, u32 b) -> s32
        add.s32 r0, a, b
        return r0"""
    assert kernel(body, parameters="s32 n", arguments=struct.pack("i", 5)) == ([0, 5, 10, 15], [])


JOIN_FIRST = """
    branch.lt.u32 t, 1, then left, else right
    join:
    active_mask mask
    to_s32.u64 r0, mask
    st.s32 out[t], r0
    jump end
    left:
    nop
    jump join
    right:
    nop
    jump join
    end:
    return"""


def test_lanes_meet_by_the_order_of_blocks_and_the_passes_make_it_right():
    assert kernel(JOIN_FIRST)[0] == [1, 14, 14, 14]
    assert kernel(JOIN_FIRST, passes=True)[0] == [15] * 4


def test_a_switch_and_a_shuffle():
    body = """
        switch t, 0: zero, 2: zero, default: other
        zero:
        mov.s32 v, 7
        jump join
        other:
        mov.s32 v, -1
        join:
        shuffle_xor w, 15, v, 1, 32
        st.s32 out[t], w
        return"""
    assert kernel(body) == ([-1, 7, -1, 7], [])


def test_a_narrow_atomic_keeps_its_sign_and_its_neighbours():
    body = "atom.min.s16 old, [out], t\n atom.add.s16 old, [out + 2], -1\n return"
    assert kernel(body, "s16 out[3] = -5, 1, 9") == ([-5, -3, 9], [])


def test_a_vector_atomic_gives_every_old_element():
    body = "atom.add.v2.f32 a, b, [out], 1, 10\n add.f32 r0, a, b\n st.f32 [out + t*4 + 8], r0\n return"
    assert kernel(body, "f32 out[6]") == ([4, 40, 0, 11, 22, 33], [])


def test_a_packed_atomic_adds_both_halves():
    pair = np.array([1.5, 600], np.float16)
    values, _ = kernel(f"atom.add_f16x2.u32 old, [out], {pair.view('u4')[0]}\n return", "u32 out[1]")
    assert np.array(values, "u4").view(np.float16).tolist() == (pair * 4).tolist()


@pytest.mark.parametrize(("order", "faults"), [("release", []), ("relaxed", ["RACE"])])
def test_a_release_store_publishes_what_came_before(order, faults):
    body = f"""
        branch.eq.u32 t, 0, then writer, else others
        writer:
        st.s32 out[1], 42
        atom.exchange.{order}.device.s32 old, out[0], 1
        jump end
        others:
        branch.eq.u32 t, 32, then reader, else end
        reader:
        ld.acquire.device.s32 flag, out[0]
        branch.eq.s32 flag, 0, then reader, else read
        read:
        ld.s32 value, out[1]
        st.s32 out[2], value
        end:
        return"""
    assert kernel(body, threads=64) == ([1, 42, 42, 0], faults)


def test_an_asynchronous_copy_pads_with_zeros():
    body = """
        shared s32 tile[2]
        branch.eq.u32 t, 0, then copy, else end
        copy:
        async_copy.8 &tile, &out, 4
        async_commit
        async_wait 0
        ld.v2.s32 a, b, [tile]
        st.v2.s32 out[1], a, b
        end:
        return"""
    assert kernel(body, "s32 out[4] = 1, 2, 3, 4") == ([1, 2, 1, 0], [])


def test_a_shared_address_keeps_its_array():
    body = """
        shared s32 tile[4]
        to_shared_address.u64 r0, &tile
        to_u32.u64 r1, r0
        add.u32 r2, r1, 4
        from_shared_address.u32 p, r2
        st.s32 out[t], 0
        st.s32 p[t], 0
        return"""
    assert kernel(body)[1] == ["OUT_OF_BOUNDS"]
    assert kernel(body, threads=3)[1] == []


def test_every_float_operation_is_the_same_folded_and_computed():
    """Each is applied to edge cases twice: as constants, which the passes fold, and as loaded values."""
    edges = [0x7FC00001, 0xFFC00000, 0x7F800000, 0xFF800000, 0xBF800000, 0x80000001, 0x00800000, 0]
    lines = [f"ld.u32 in{at}, edges[{at}]\n mov.u32 r{at}, {bits}" for at, bits in enumerate(edges)]
    cases = [
        (operation, flag, [(first + 3 * n) % len(edges) for n in range(len(operation.operands))])
        for operation in OPERATIONS.values()
        if str(operation.type) == "f32" and operation.result.size == 4
        for flag in ([".ftz", ""] if Mode.FLUSH_TO_ZERO in operation.modes else [""])
        for first in range(len(edges))
    ]
    for at, (operation, flag, chosen) in enumerate(cases):
        for half, prefix in enumerate(("r", "in")):
            result, listed = f"r{100 + 2 * at + half}", ", ".join(f"{prefix}{each}" for each in chosen)
            lines.append(
                f"{operation.name}{flag}.f32 {result}, {listed}\n st.u32 out[{2 * at + half}], {result}"
            )
    body = "\n".join([f"global u32 edges[8] = {', '.join(map(str, edges))}", *lines, "return"])
    values, _ = kernel(body, f"u32 out[{2 * len(cases)}]", threads=1, passes=True)
    pairs = zip(cases, values[::2], values[1::2], strict=True)
    assert [(str(case[0]), *case[1:]) for case, folded, computed in pairs if folded != computed] == []
    assert values.count(0x7FFFFFFF) > 100


def test_print_needs_no_source_language():
    text = "global s32 out[4] = 5, 6, 7, 8\nkernel k()\nspecial t, thread_x\nmul.u32 twice, t, 2\nreturn"
    Driver(program=program_of(text)).play("""
        > break 5 if t == 1
        > run
        > print out[twice] + threadIdx.x
        = 8
        ! print missing
    """)
