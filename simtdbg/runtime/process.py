"""The handlers by which a program ends, and those of its environment variables."""

import os

from simtdbg.base.errors import UnsupportedError
from simtdbg.engine import FaultKind
from simtdbg.runtime.c_types import Int, Pointer
from simtdbg.runtime.calls import Call, runtime_call
from simtdbg.runtime.cuda import callbacks, queues
from simtdbg.runtime.cuda.device_output import flush_device_output


@runtime_call("exit")
def exit_program(call: Call, status: Int) -> None:
    state = call.state
    if call.machine.work.unfinished and not callbacks.is_in_callback(call):  # which would wait for itself
        remark = "the program exits with work still queued; it runs here, but a GPU might drop it"
        call.system.note(remark)
        queues.wait_for_all(call)
    flush_device_output(call)
    for pointer, allocation in state.allocations.items():
        message = f"{allocation.size} bytes are never freed"
        call.machine.report(FaultKind.LEAK, message, allocation.site, pointer, allocation.size)
    for memory in state.physical_memory.values():
        if memory.mapped_at:
            message = f"{memory.size} bytes are never unmapped"
            call.machine.report(FaultKind.LEAK, message, memory.site, memory.mapped_at, memory.size)
    call.system.exit()
    call.machine.exit(status)


@runtime_call("assert_fail", on_device=True)
def fail_assertion(call: Call, condition: Pointer) -> None:
    text = call.memory.string(condition).decode(errors="replace")
    call.fault(FaultKind.ASSERT, f"assertion '{text}' failed")


@runtime_call("abort", "trap", on_device=True)
def abort(call: Call) -> None:
    call.fault(FaultKind.ASSERT, f"the program called {call.request.name}()")


@runtime_call("refuse", on_device=True)
def refuse(call: Call, what: Pointer) -> None:
    """Ends the run with status 69, for a gap in the library that shows only at run time."""
    raise UnsupportedError(call.memory.string(what).decode(errors="replace"))


@runtime_call("refuse_library")
def refuse_library(call: Call, path: Pointer) -> None:
    name = call.memory.string(path, 4096).decode(errors="replace")
    raise UnsupportedError(
        f"dlopen of {name!r}: simtdbg loads nothing, and stands in only for libcuda and libnvrtc"
    )


@runtime_call("lacking_function")
def point_to_lacking_function(call: Call, name: Pointer) -> int:
    """Returns a pointer that is not null, and that is refused when it is called."""
    reason = f"simtdbg's library lacks {call.memory.string(name).decode(errors='replace')!r}"
    pointer = call.static_string(reason.encode())
    call.state.stand_ins[pointer] = reason
    return pointer


@runtime_call("overwritten_while_read", on_device=True)
def report_early_write(call: Call, reader: Pointer, line: Int, memory: Pointer) -> None:
    """Reports a race that PTX's own code has found: memory changed before the wait for a read of it."""
    name = call.memory.string(reader).decode(errors="replace")
    message = f"shared memory was overwritten before the wait for {name} of line {line}, which reads it,"
    call.machine.report(FaultKind.RACE, message, call.site, memory, call=call.request, lane=call.lane)


@runtime_call("used_before_wait", on_device=True)
def report_early_use(call: Call, line: Int) -> None:
    message = f"an accumulator is used before the wait for the wgmma of line {line}, which writes it,"
    call.machine.report(FaultKind.RACE, message, call.site, call=call.request, lane=call.lane)


@runtime_call("missing_matrix_fence", on_device=True)
def report_missing_fence(call: Call, is_first: Int) -> None:
    since = "before it" if is_first else "since its registers were written"
    message = f"wgmma runs with no wgmma.fence {since},"
    call.machine.report(FaultKind.MISSING_MATRIX_FENCE, message, call.site, call=call.request, lane=call.lane)


@runtime_call("uncheckable")
def refuse_to_check(call: Call, what: Pointer) -> None:
    if call.machine.checks:
        raise UnsupportedError(call.memory.string(what).decode(errors="replace"))


@runtime_call("getenv")
def get_variable(call: Call, pointer: Pointer) -> int:
    name = call.memory.string(pointer)
    given = call.system.process.environment.get(os.fsdecode(name))
    value = call.state.environment.get(name, None if given is None else os.fsencode(given))
    return 0 if value is None else call.static_string(value)


@runtime_call("setenv")
def set_variable(call: Call, name: Pointer, value: Pointer) -> None:
    call.state.environment[call.memory.string(name)] = call.memory.string(value) if value else None


@runtime_call("strerror")
def describe_error(call: Call, number: Int) -> int:
    return call.static_string(os.strerror(number).encode())
