"""The handlers from which the library builds host threads, locks and condition variables.

Waiting and waking work as Linux's futexes do, and order nothing by themselves.
"""

from simtdbg.engine import Blocked
from simtdbg.runtime.c_types import Int, Long, Pointer
from simtdbg.runtime.calls import Call, Wait, runtime_call
from simtdbg.runtime.cuda import callbacks, queues
from simtdbg.runtime.libc import clocks

_ANY_END = 1  # names the queue of threads that wait for any other to end


@runtime_call("thread_word")
def add_thread_word(call: Call, pointer: Pointer) -> None:
    call.machine.threads.add_word(call.machine.memory.static_address(pointer))


@runtime_call("thread_create")
def create_thread(call: Call, function: Pointer, data: Pointer) -> None:
    """Starts a thread that calls `function(data, its own number)`."""
    threads = call.machine.threads
    rounding = threads.current.rounding
    thread = threads.start(call.machine.linker.descriptor_at(function), (data, threads.ever_started + 1))
    thread.rounding = rounding


@runtime_call("thread_exit")
def exit_thread(call: Call, joined_at: Pointer) -> None:
    """Ends the calling thread, and wakes those that wait for that."""
    for queue in (joined_at, _ANY_END):
        call.machine.threads.wake(queue, len(call.machine.threads))
    call.state.last_errors.pop(call.thread, None)
    keys = {
        queues.per_thread_key(call, gpu) - below
        for gpu in range(call.gpus)
        for below in (0, queues.NODE_KEYS)
    }
    for key in keys & call.state.streams.keys():
        queues.forget_stream(call, key)
    for choices in (call.state.current_gpus, call.state.capture_modes):
        choices.pop(call.machine.threads.current.linear, None)
    if callbacks.is_in_callback(call):
        callbacks.finish_current(call)
        queues.run_ready(call)
    call.machine.threads.end_current()


@runtime_call("thread_outlive")
def outlive_threads(call: Call) -> None:
    if len(call.machine.threads) > 1:
        call.machine.threads.block_current(Blocked.LAST, _ANY_END, None)
        raise Wait
    call.machine.threads.order_after_ended()


@runtime_call("thread_wait")
def wait(call: Call, word: Pointer, expected: Int, reason: Int, nanoseconds: Long) -> int:
    """Blocks the thread if the word still has this value. Returns whether the time ran out.

    A negative time never does.
    """
    threads = call.machine.threads
    if threads.current.in_call:
        clocks.end_timed_wait(call, threads.current_has_timed_out)
        return threads.current_has_timed_out
    if (
        int.from_bytes(call.machine.memory.accessor().read(word, 4, used=False), "little", signed=True)
        != expected
    ):
        return False
    if nanoseconds < 0:
        threads.block_current(Blocked(reason), word, None)
    else:
        clocks.begin_timed_wait(call, Blocked(reason), word, nanoseconds)
    raise Wait


@runtime_call("thread_wake")
def wake(call: Call, word: Pointer, count: Int) -> None:
    """Wakes threads that wait on the word. They run next, so that a loop cannot keep a lock from them."""
    if call.machine.threads.wake(word, count):
        call.machine.threads.yield_turn()
