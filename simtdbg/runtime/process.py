"""How a program ends, and its environment."""

import os

from simtdbg.base.errors import UnsupportedError
from simtdbg.engine import FaultKind
from simtdbg.runtime import queues
from simtdbg.runtime.calls import Call, Wait, service
from simtdbg.runtime.printing import flush_device_output


@service("exit")
def exit_program(call: Call, status: int) -> None:
    state = call.state
    if state.unfinished:
        remark = "the program exits with work still queued; it runs here, but a GPU might drop it"
        call.outside.note(state, remark)
        raise Wait
    queues.wait_for_device(call)
    flush_device_output(call)
    for pointer, allocation in state.allocations.items():
        message = f"{allocation.size} bytes are never freed"
        call.machine.report(FaultKind.LEAK, message, allocation.site, pointer, allocation.size)
    call.machine.exit(status)


@service("assert_fail", on_device=True)
def fail_assertion(call: Call, condition: int) -> None:
    text = call.memory.string(condition).decode(errors="replace")
    call.fault(FaultKind.ASSERT, f"assertion '{text}' failed")


@service("abort", "trap", on_device=True)
def abort(call: Call) -> None:
    call.fault(FaultKind.ASSERT, f"the program called {call.request.name}()")


@service("refuse", on_device=True)
def refuse(call: Call, what: int) -> None:
    """For what the library can tell only at run time that it lacks."""
    raise UnsupportedError(call.memory.string(what).decode(errors="replace"))


@service("note")
def note(call: Call, text: int) -> None:
    call.outside.note(call.state, call.memory.string(text).decode(errors="replace"))


@service("uncheckable")
def refuse_to_check(call: Call, what: int) -> None:
    if call.machine.checks:
        raise UnsupportedError(call.memory.string(what).decode(errors="replace"))


@service("getenv")
def get_variable(call: Call, pointer: int) -> int:
    name = call.memory.string(pointer)
    given = call.outside.surroundings.environment.get(os.fsdecode(name))
    value = call.state.environment.get(name, None if given is None else os.fsencode(given))
    return 0 if value is None else call.lasting_string(value)


@service("setenv")
def set_variable(call: Call, name: int, value: int) -> None:
    call.state.environment[call.memory.string(name)] = call.memory.string(value) if value else None


@service("strerror")
def describe_error(call: Call, number: int) -> int:
    return call.lasting_string(os.strerror(number).encode())
