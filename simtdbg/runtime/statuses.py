"""Failed CUDA calls: the last error, and whether the program ever looks at one."""

from collections.abc import Sequence

from simtdbg.engine.faults import FaultKind
from simtdbg.ir.code import Block, Function, Instruction, Move, Return
from simtdbg.ir.values import Register
from simtdbg.runtime.calls import ApiError, Call, Status, require_result, service
from simtdbg.runtime.declarations import Enumerator, enumerators

UNKNOWN = Enumerator("unrecognized error code", "unrecognized error code")


def describe(status: int) -> Enumerator:
    return enumerators("cuda/errors.h").get(status, UNKNOWN)


def record_failure(call: Call, error: ApiError) -> None:
    """Reports it now, at its own moment. If the program later asks for the last error, it is withdrawn."""
    what = "the launch" if call.request.name == "launch" else call.request.name
    message = f"{what} failed with {describe(error.status).name}: {error.reason}"
    if error.status is not Status.NOT_READY:
        call.state.last_error = error.status
    if error.kind is not FaultKind.API_ERROR:
        call.machine.report(error.kind, message, call.site, error.pointer, call=call.request)
    elif call.machine.checks and not is_looked_at(call.request.frames()):
        fault = call.machine.report(error.kind, message, call.site, error.pointer, call=call.request)
        call.state.failures.append(fault)
    call.state.api_failures += 1
    call.state.last_api_failure = message


def is_looked_at(frames: Sequence[tuple[Function, Instruction]]) -> bool:
    """Whether, on some path, the innermost call's result is used for more than being handed on."""
    function, origin = frames[0]
    block = next(block for block in function.blocks if origin in block.instructions)
    paths = [(block, block.instructions.index(origin) + 1, register) for register in origin.results]
    seen: set[tuple[Block, int, Register]] = set()
    while paths:
        if (path := paths.pop()) in seen:
            continue
        seen.add(path)
        block, start, register = path
        for index, instruction in enumerate(block.instructions[start:], start):
            if register in instruction.operands:
                if isinstance(instruction, Move):
                    paths.append((block, index + 1, instruction.results[0]))
                elif not isinstance(instruction, Return) or len(frames) == 1 or is_looked_at(frames[1:]):
                    return True
            if register in instruction.results:
                break
        else:
            paths += [(target, 0, register) for target in block.terminator.targets]
    return False


@service("cudaPeekAtLastError")
def peek_at_last_error(call: Call) -> int:
    state = call.state
    if state.last_error and state.failures and is_looked_at(call.request.frames()):
        for fault in state.failures:
            call.machine.withdraw(fault)
        state.failures.clear()
    return state.last_error


@service("cudaGetLastError")
def get_last_error(call: Call) -> int:
    status = peek_at_last_error(call)
    call.state.last_error = Status.SUCCESS
    call.state.failures.clear()
    return status


@service("cudaGetErrorName")
def get_error_name(call: Call, status: int) -> int:
    return call.lasting_string(describe(status).name.encode())


@service("cudaGetErrorString")
def get_error_string(call: Call, status: int) -> int:
    return call.lasting_string(describe(status).comment.encode())


@service("invalid_value")
def reject_null_result(_: Call) -> None:
    require_result(0)
