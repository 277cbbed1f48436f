"""What the library's textures and surfaces need from outside."""

from simtdbg.engine import FaultKind
from simtdbg.ir.values import Space
from simtdbg.runtime.calls import Call, service


@service("constant_copy")
def copy_to_constant_memory(call: Call, source: int, size: int) -> int:
    """It is never freed, as kernels that are still queued may read it."""
    return call.place(call.memory.read(source, size, False), Space.CONSTANT)


@service("outside_surface", on_device=True)
def trap_outside_surface(call: Call, x: int, y: int, z: int) -> None:
    call.fault(FaultKind.OUT_OF_BOUNDS, f"byte {x} of row {y} of slice {z} is outside the surface")
