"""The handlers that launch kernels, from the host or from the device, and those that ask about kernels."""

from math import prod
from typing import NamedTuple

from simtdbg.base.errors import UnsupportedError
from simtdbg.devices.occupancy import occupancy
from simtdbg.engine import FaultKind, Kernel, LaunchRequest
from simtdbg.ir.values import Space
from simtdbg.runtime.calls import ApiError, Call, Context, Status, Wait, require, runtime_call
from simtdbg.runtime.cuda import queues
from simtdbg.runtime.cuda.call_sites import device_variables_passed
from simtdbg.runtime.cuda.device_output import flush_device_output
from simtdbg.runtime.cuda.properties import Limit, limit
from simtdbg.runtime.state import Child, Launch

MAX_DYNAMIC_SHARED, SHARED_CARVEOUT = 8, 9  # of `cudaFuncAttribute`
TAIL_STREAM = 3  # `cudaStreamTailLaunch`
CHILD_LIMIT = 8192  # unless the program raises CUDA's own limit past it
# These calls look their launch up in the queue, which holds only the first launch of a batch.
UNBATCHABLE_CALLS = {"device_launch", "is_cooperative_launch", "require_cooperative_launch"}

Dimensions = tuple[int, int, int]


class Configuration(NamedTuple):
    """What stands between `<<<` and `>>>`."""

    grid: Dimensions
    block: Dimensions
    shared: int = 0
    stream: int = 0


def check_configuration(context: Context, kernel: Kernel, configuration: Configuration) -> None:
    """Raises the error that CUDA gives if the device cannot run this launch."""
    device, (grid, block, shared, _) = context.machine.device, configuration
    room = _dynamic_shared_room(context, kernel)
    if context.state.last_allowed == (kernel, grid, block, shared, room):
        return
    invalid = Status.INVALID_CONFIGURATION
    for what, sizes, most in (("grid", grid, device.max_grid_dims), ("block", block, device.max_block_dims)):
        require(min(sizes) > 0, f"the {what} {sizes} is empty", invalid)
        fits = all(size <= bound for size, bound in zip(sizes, most, strict=True))
        require(fits, f"the {what} {sizes} passes the device's limit of {most}", invalid)
    threads, most_threads, bound = prod(block), device.threads_per_block, kernel.function.max_threads
    require(
        threads <= most_threads, f"a block has {threads} threads, and the limit is {most_threads}", invalid
    )
    require(
        threads <= (bound or threads), f"a block has {threads} threads, and __launch_bounds__ says {bound}"
    )
    static, most_static = kernel.static_shared, device.shared_per_block
    require(
        static <= most_static, f"its __shared__ arrays take {static} bytes, and the limit is {most_static}"
    )
    require(shared <= room, f"it asks for {shared} bytes of dynamic shared memory, and {room} are allowed")
    reason = f"a block of {threads} threads with {kernel.registers} registers each does not fit on an SM"
    require(_blocks_per_sm(context, kernel, threads, shared), reason, Status.LAUNCH_OUT_OF_RESOURCES)
    context.state.last_allowed = kernel, grid, block, shared, room


def _request(
    context: Context, kernel: Kernel, configuration: Configuration, arguments: int, site: int
) -> LaunchRequest:
    grid, block, shared, _ = configuration
    return LaunchRequest(
        kernel, grid, block, shared, arguments, limit(context.state, Limit.STACK_SIZE), site=site
    )


def enqueue_launch(
    context: Context,
    kernel: Kernel,
    configuration: Configuration,
    arguments: int,
    site: int,
    cooperative: bool,
) -> None:
    """Queues a launch, which takes over `arguments` and frees them when it ends."""
    action = Launch(_request(context, kernel, configuration, arguments, site), cooperative)
    timeline = queues.find_stream(context.state, configuration.stream).timeline
    queues.enqueue(context, timeline, action, site, kernel.function.name, owned=arguments)


def _dynamic_shared_room(context: Context, kernel: Kernel) -> int:
    usual = context.machine.device.shared_per_block - kernel.static_shared
    return context.state.function_attributes.get((kernel.pointer, MAX_DYNAMIC_SHARED), usual)


def _blocks_per_sm(context: Context, kernel: Kernel, threads: int, shared: int) -> int:
    known, key = context.state.blocks_per_sm, (kernel.pointer, threads, shared)
    if key not in known:
        needs = threads, kernel.registers_for(threads), kernel.static_shared + shared
        known[key] = occupancy(context.machine.device, *needs).blocks_per_sm
    return known[key]


def _find_kernel(call: Call, pointer: int) -> Kernel:
    kernel = call.machine.kernel_at(pointer)
    if kernel is None:
        raise ApiError(Status.INVALID_DEVICE_FUNCTION, "the pointer is not to a __global__ function")
    return kernel


@runtime_call("launch", "cudaLaunchKernel", "cudaLaunchCooperativeKernel")
def launch(call: Call, pointer: int, *values: int) -> None:
    x, y, z, block_x, block_y, block_z, shared, stream, arguments = values
    kernel = _find_kernel(call, pointer)
    configuration = Configuration((x, y, z), (block_x, block_y, block_z), shared, stream)
    check_configuration(call, kernel, configuration)
    cooperative = call.request.name == "cudaLaunchCooperativeKernel"
    if cooperative:
        resident = call.sms * _blocks_per_sm(call, kernel, prod(configuration.block), shared)
        reason = f"the grid has {x * y * z} blocks, and {resident} can run at once"
        require(x * y * z <= resident, reason, Status.COOPERATIVE_LAUNCH_TOO_LARGE)
    state, launches = call.state, call.machine.launches
    timeline = queues.find_stream(state, stream).timeline
    variables = device_variables_passed(call) if call.machine.checks else []
    in_batch = call.request.name == "launch" and not (
        variables or state.captures or kernel.runtime_calls & UNBATCHABLE_CALLS
    )
    if in_batch and launches.batch_timeline == timeline:
        if launches.batches_are_full:
            raise Wait
        if launches.join_batch(_request(call, kernel, configuration, arguments, call.site), stream):
            return
    launches.close_batch()
    queues.wait_for_room(state)
    flush_device_output(call)
    for variable in variables:
        message = (
            f"the host cannot pass the address of '{variable.name}' to a kernel; use cudaGetSymbolAddress"
        )
        call.machine.report(FaultKind.WRONG_SPACE, message, call=call.request)
    copied = _copied_arguments(call, kernel, arguments)
    enqueue_launch(call, kernel, configuration, copied, call.site, cooperative)
    if in_batch:
        launches.open_batch(copied, timeline, state.timelines[timeline].last.operation)


@runtime_call("device_launch", on_device=True)
def launch_from_device(call: Call, pointer: int, *values: int) -> None:
    x, y, z, block_x, block_y, block_z, shared, stream, arguments = values
    kernel, grid, block = _find_kernel(call, pointer), (x, y, z), (block_x, block_y, block_z)
    check_configuration(call, kernel, Configuration(grid, block, shared))
    assert call.thread and kernel.function.arguments
    siblings = call.state.children.get(call.thread.launch, ())
    most = max(CHILD_LIMIT, limit(call.state, Limit.PENDING_LAUNCH_COUNT))
    if len(siblings) + sum(map(len, call.state.descendants.values())) >= most:
        raise UnsupportedError(f"more than {most:,} pending launches from kernels")
    layout = kernel.function.arguments
    packed = call.place(
        call.memory.read(arguments, layout.size if layout.fields else 0, False), Space.PARAMETER
    )
    request = LaunchRequest(
        kernel, grid, block, shared, packed, limit(call.state, Limit.STACK_SIZE), site=call.site
    )
    call.state.children[call.thread.launch] = (*siblings, Child(request, stream == TAIL_STREAM))


@runtime_call("is_cooperative_launch", on_device=True)
def is_cooperative(call: Call) -> int:
    state, thread = call.state, call.thread
    assert thread
    action = state.queues[state.running[thread.launch]][0].action
    return int(isinstance(action, Launch) and action.cooperative)


@runtime_call("require_cooperative_launch", on_device=True)
def require_cooperative(call: Call) -> None:
    if not is_cooperative(call):
        call.fault(FaultKind.ASSERT, "a grid can synchronise only if cudaLaunchCooperativeKernel launched it")


def _copied_arguments(call: Call, kernel: Kernel, source: int) -> int:
    """Returns a private copy of the arguments.

    `<<<...>>>` has packed them, and the API calls pass a pointer to each.
    """
    layout = kernel.function.arguments
    assert layout
    target = call.allocate(layout.size, Space.PARAMETER, call.site)
    memory = call.machine.memory.accessor(site=call.site)
    if call.request.name != "launch":
        for index, field in enumerate(layout.fields):
            memory.copy(target + field.offset, call.load(source + 8 * index, "Q")[0], field.type.size)
    elif layout.fields:
        memory.copy(target, source, layout.size)
    return target


@runtime_call("cudaFuncGetAttributes")
def get_function_attributes(call: Call, result: int, pointer: int) -> None:
    kernel, device = _find_kernel(call, pointer), call.machine.device
    threads = min(kernel.function.max_threads or device.threads_per_block, device.threads_per_block)
    while threads > device.warp_size and not _blocks_per_sm(call, kernel, threads, 0):
        threads -= device.warp_size
    sizes, version = (kernel.static_shared, 0, kernel.local_bytes), device.cuda_arch // 10
    carveout = call.state.function_attributes.get((pointer, SHARED_CARVEOUT), -1)
    room = _dynamic_shared_room(call, kernel)
    call.answer(result, "3Q7i", *sizes, threads, kernel.registers, version, version, 0, room, carveout)


@runtime_call("cudaFuncSetAttribute")
def set_function_attribute(call: Call, pointer: int, attribute: int, value: int) -> None:
    most = call.machine.device.shared_per_block_optin - _find_kernel(call, pointer).static_shared
    if attribute == MAX_DYNAMIC_SHARED:
        require(0 <= value <= most, f"it asks for {value} bytes of shared memory, and {most} are possible")
    else:
        require(
            attribute == SHARED_CARVEOUT and -1 <= value <= 100, f"attribute {attribute} cannot be {value}"
        )
    call.state.function_attributes[pointer, attribute] = value


@runtime_call("cudaOccupancyMaxActiveBlocksPerMultiprocessor")
def get_occupancy(call: Call, result: int, pointer: int, threads: int, shared: int) -> None:
    kernel = _find_kernel(call, pointer)
    require(threads > 0, f"a block cannot have {threads} threads")
    allowed = shared <= _dynamic_shared_room(call, kernel)
    call.answer(result, "i", _blocks_per_sm(call, kernel, threads, shared) if allowed else 0)
