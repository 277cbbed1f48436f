"""The handlers behind the library's texture and surface objects."""

from simtdbg.engine import FaultKind
from simtdbg.ir.values import Space
from simtdbg.runtime.c_types import Handle, Int, Pointer, Size
from simtdbg.runtime.calls import Call, require, runtime_call
from simtdbg.runtime.cuda import queues


@runtime_call("new_texture")
def new_texture(call: Call, description: Pointer, size: Size) -> int:
    """Returns a texture or surface object, which is a copy of its description in constant memory."""
    texture = call.allocate(size, Space.CONSTANT, call.site)
    call.machine.memory.accessor().write(texture, call.memory.read(description, size, False))
    call.state.textures.add(texture)
    return texture


@runtime_call("cudaDestroyTextureObject", "cudaDestroySurfaceObject")
def destroy_texture(call: Call, texture: Handle) -> None:
    """Frees the object once the device is idle, since kernels that are queued may still use it."""
    if texture:
        require(texture in call.state.textures, "the object was never created, or is destroyed")
        call.state.textures.remove(texture)
        call.state.freed_when_idle[texture] = call.site
        queues.run_ready(call)


@runtime_call("outside_surface", on_device=True)
def trap_outside_surface(call: Call, x: Int, y: Int, z: Int) -> None:
    call.fault(FaultKind.OUT_OF_BOUNDS, f"byte {x} of row {y} of slice {z} is outside the surface")
