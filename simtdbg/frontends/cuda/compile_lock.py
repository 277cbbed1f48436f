"""Runs one compilation step at a time, with room for deep recursion.

The front end recurses as deeply as the program nests, so it raises Python's recursion limit, and it pauses
the garbage collector because nearly all that it makes is kept. Both settings belong to the whole process,
and a `Compilation` changes as it is queried. One lock therefore covers every call into the front end.
"""

import ctypes
import gc
import os
import sys
import threading
from collections.abc import Callable
from functools import partial, wraps
from typing import ParamSpec, TypeVar

from simtdbg.base.cancellation import cancellation_check
from simtdbg.base.errors import UnsupportedError

RECURSION_LIMIT = 60_000
STACK_SIZE = 64 << 20  # enough for RECURSION_LIMIT calls that each pass through C

POLL_SECONDS = 0.02

P = ParamSpec("P")
Result = TypeVar("Result")

_worker = threading.local()
_lock = threading.Lock()
# A child process must not inherit the lock from a thread that does not exist there.
os.register_at_fork(before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release)


def exclusive(function: Callable[P, Result]) -> Callable[P, Result]:
    """Makes an entry point of the front end safe to call from any thread."""

    @wraps(function)
    def locked(*args: P.args, **kwargs: P.kwargs) -> Result:
        if getattr(_worker, "is_working", False):  # one entry point calls another
            return function(*args, **kwargs)
        work = partial(_with_deep_recursion, partial(function, *args, **kwargs))
        with _lock:
            # The main thread does its own work, so that Ctrl-C can interrupt it.
            on_main = threading.current_thread() is threading.main_thread()
            return work() if on_main and not cancellation_check.get() else _on_large_stack(work)

    return locked


def _with_deep_recursion(work: Callable[[], Result]) -> Result:
    limit, collecting = sys.getrecursionlimit(), gc.isenabled()
    try:
        _worker.is_working = True
        gc.disable()
        sys.setrecursionlimit(max(limit, RECURSION_LIMIT))
        return work()
    except RecursionError:
        raise UnsupportedError("the program's expressions, statements or types nest too deeply") from None
    finally:
        _worker.is_working = False
        sys.setrecursionlimit(limit)
        if collecting:
            gc.enable()


def _wait_for(thread: threading.Thread) -> None:
    """Joins the compiler's thread. If the caller is cancelled, that thread is stopped as by Ctrl-C."""
    check = cancellation_check.get()
    try:
        while check and thread.is_alive():
            check()
            thread.join(POLL_SECONDS)
    except BaseException:
        assert thread.ident
        ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread.ident), ctypes.py_object(SystemExit))
        raise
    finally:
        thread.join()


def _on_large_stack(work: Callable[[], Result]) -> Result:
    """Does the work on a new thread, since the caller's stack may be too small for the recursion limit."""
    results: list[Result] = []
    errors: list[BaseException] = []

    def run() -> None:
        try:
            results.append(work())
        except BaseException as error:
            errors.append(error)

    thread = threading.Thread(target=run, name="simtdbg-compiler")
    usual_size = threading.stack_size(STACK_SIZE)
    try:
        thread.start()
    except RuntimeError:
        raise UnsupportedError("there is not enough memory to start the compiler's thread") from None
    finally:
        threading.stack_size(usual_size)
    _wait_for(thread)
    if errors:
        raise errors.pop()
    return results[0]
