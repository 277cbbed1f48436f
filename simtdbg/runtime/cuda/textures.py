"""The two handlers that the library's textures and surfaces need."""

from simtdbg.engine import FaultKind
from simtdbg.ir.values import Space
from simtdbg.runtime.c_types import Int, Pointer, Size
from simtdbg.runtime.calls import Call, runtime_call


@runtime_call("constant_copy")
def copy_to_constant_memory(call: Call, source: Pointer, size: Size) -> int:
    """Returns a copy in constant memory. It is never freed, since queued kernels may read it."""
    return call.place(call.memory.read(source, size, False), Space.CONSTANT)


@runtime_call("outside_surface", on_device=True)
def trap_outside_surface(call: Call, x: Int, y: Int, z: Int) -> None:
    call.fault(FaultKind.OUT_OF_BOUNDS, f"byte {x} of row {y} of slice {z} is outside the surface")
