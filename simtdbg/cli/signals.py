"""Makes SIGTERM and SIGHUP end a command in good order, as Ctrl-C does."""

import signal
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

TERMINATING = (signal.SIGTERM, signal.SIGHUP)


class Terminated(KeyboardInterrupt):
    """The process was told to end. Unlike after Ctrl-C, the debugger does not return to its prompt."""

    def __init__(self, number: int) -> None:
        super().__init__(number)
        self.signal = signal.Signals(number)


def signal_of(interrupt: KeyboardInterrupt) -> signal.Signals:
    """Returns the signal that raised this exception."""
    return interrupt.signal if isinstance(interrupt, Terminated) else signal.SIGINT


def _terminate(number: int, frame: object) -> None:
    # A closed terminal and `timeout` both send their signal twice, which must not cut the clean-up short.
    for each in TERMINATING:
        signal.signal(each, signal.SIG_IGN)
    raise Terminated(number)


@contextmanager
def raising_on_termination() -> Iterator[None]:
    """Raises `Terminated` in the main thread on SIGTERM or SIGHUP. A signal that `nohup` ignores stays so."""
    with ExitStack() as stack:
        for number in TERMINATING if threading.current_thread() is threading.main_thread() else ():
            before = signal.getsignal(number)
            stack.callback(signal.signal, number, before)
            if before is not signal.SIG_IGN:
                signal.signal(number, _terminate)
        yield
