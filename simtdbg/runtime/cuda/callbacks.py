"""Runs the host functions that streams and graphs hold, each on a host thread of its own."""

from simtdbg.runtime.calls import Call, Context, Status, require
from simtdbg.runtime.cuda.device_output import flush_device_output

MOST_RUNNING = 32  # CUDA promises only one at a time, and host threads are limited
_ERROR_QUERIES = ("cudaGetLastError", "cudaPeekAtLastError", "cudaGetErrorName", "cudaGetErrorString")


def start_ready(context: Context) -> None:
    """Starts threads for the callbacks that wait for nothing else, the oldest first."""
    state, machine = context.state, context.machine
    while state.ready_callbacks and len(state.running_callbacks) < MOST_RUNNING:
        work = next(iter(state.ready_callbacks))
        entry, arguments = state.ready_callbacks.pop(work)
        flush_device_output(context)
        words = (machine.threads.ever_started + 1, *arguments)
        thread = machine.threads.start(machine.linker.descriptor_at(entry), words, work.address)
        state.running_callbacks[thread.linear] = work


def is_in_callback(context: Context) -> bool:
    running = context.state.running_callbacks
    return bool(running) and context.machine.threads.current.linear in running


def finish_current(context: Context) -> None:
    """Releases the work that follows the calling thread's callback. Call `run_ready` afterwards."""
    machine = context.machine
    machine.work.finish_callback(context.state.running_callbacks.pop(machine.threads.current.linear))


def forbid_cuda_call(call: Call) -> None:
    """Fails a call of the CUDA runtime that a callback makes."""
    name = call.request.name
    if is_in_callback(call) and not call.request.on_device and name not in _ERROR_QUERIES:
        reason = "a stream's callback must not call the CUDA runtime"
        require(not name.startswith("cuda") and name != "launch", reason, Status.NOT_PERMITTED)
