"""The `debug` subcommand: opens the full-screen interface, the plain prompt, or a batch of commands."""

import io
import os
import signal
import sys
import threading
import time
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from pathlib import Path

from simtdbg.base.errors import UsageError
from simtdbg.cli import options
from simtdbg.cli.signals import Terminated
from simtdbg.cli.watchdog import watchdog
from simtdbg.debugger.api import Debugger
from simtdbg.debugger.commands.base import Reply
from simtdbg.debugger.commands.console import Console
from simtdbg.debugger.events import Interrupted
from simtdbg.debugger.session import Limits, without_output
from simtdbg.engine import Settings
from simtdbg.program import Program, read_source
from simtdbg.runtime.environment import ProcessEnvironment


def add_arguments(parser: ArgumentParser) -> None:
    options.add_program_options(parser, files="*")
    add = parser.add_argument
    add(
        "-ex",
        "--ex",
        dest="script",
        action="append",
        default=[],
        metavar="COMMAND",
        help="run this command first",
    )
    add(
        "-x",
        "--command",
        dest="script",
        action="append",
        type=Path,
        metavar="SCRIPT",
        help="run a file of commands first",
    )
    add("--batch", "-batch", action="store_true", help="exit after those; a failed one gives status 2")
    add("--no-tui", action="store_true", help="use a plain prompt")
    add("--ascii", action="store_true", default=None, help="draw with ASCII characters only")
    add("-q", "--quiet", "-nx", action="store_true", help="accepted, as for gdb")


def run(arguments: Namespace) -> int:
    on_screen = not (arguments.batch or arguments.no_tui) and has_screen()
    if not arguments.files:
        if not on_screen:
            raise UsageError("no file to debug; `simtdbg --help` says how to use it")
        from simtdbg.tui.samples import choose_sample

        if (sample := choose_sample(arguments.ascii)) is None:
            return 0
        arguments.files = [sample]
    script = list(_lines(arguments.script))
    program = options.program_from(arguments)
    settings = options.settings_from(arguments, program.device, checks=True)
    limits = Limits(arguments.max_steps, arguments.timeout)
    process = options.process_environment_from(arguments)
    return open_debugger(
        program,
        settings,
        process,
        limits,
        script,
        on_screen=on_screen,
        batch=arguments.batch,
        ascii_only=arguments.ascii,
    )


def has_screen() -> bool:
    return sys.stdout.isatty() and os.environ.get("TERM") != "dumb"


def open_debugger(
    program: Program,
    settings: Settings,
    process: ProcessEnvironment,
    limits: Limits,
    script: list[str],
    *,
    on_screen: bool,
    batch: bool,
    ascii_only: bool | None = None,
) -> int:
    """Runs the full-screen interface or the plain prompt, and returns the exit status."""
    shares_input = sys.stdin is not None and process.stdin is getattr(sys.stdin, "buffer", None)
    if not on_screen:
        with closing(_Prompt(program, settings, process, limits, shares_input)) as prompt:
            return prompt.run(script, batch)
    from simtdbg.tui.app import run_interface

    if shares_input and os.isatty(0):  # the interface takes the keys
        process = replace(process, stdin=io.BytesIO())
    console = Console(Debugger(program, settings, without_output(process), limits))
    return run_interface(console, script or ["start kernel"], ascii_only=ascii_only)


def _lines(script: Iterable[str | Path]) -> Iterator[str]:
    for each in script:
        lines = read_source(each).text.splitlines() if isinstance(each, Path) else [each]
        yield from filter(str.strip, lines)


def _typed_line(prompt: str) -> str:
    """Reads a line from the terminal.

    Python misses a signal that comes just before readline begins to wait, until the wait is next interrupted.
    A timer interrupts it, so that such a signal is not put off until the next key.
    """
    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            stack.callback(signal.signal, signal.SIGALRM, signal.signal(signal.SIGALRM, lambda *_: None))
            stack.callback(signal.setitimer, signal.ITIMER_REAL, 0)
            signal.setitimer(signal.ITIMER_REAL, 1, 1)
        return input(prompt)


class _Input(io.BytesIO):
    """The program's standard input, which is also where commands come from."""

    waiting = False

    def isatty(self) -> bool:
        return sys.stdin.isatty()

    def readline(self, size: int | None = -1, /) -> bytes:
        sys.stdout.flush()
        self.waiting = True
        try:
            return sys.stdin.buffer.readline(size or -1) if sys.stdin else b""
        finally:
            self.waiting = False


class _Prompt:
    """The debugger without its screen: it runs a script, and then reads commands unless it is a batch."""

    def __init__(
        self,
        program: Program,
        settings: Settings,
        process: ProcessEnvironment,
        limits: Limits,
        shares_input: bool,
    ) -> None:
        self._input = _Input()
        process = replace(process, stdin=self._input) if shares_input else process
        self._debugger = Debugger(program, settings, process, limits)
        self._console = Console(self._debugger)
        self._interrupted = False
        self._matches: list[str] = []

    def close(self) -> None:
        self._debugger.close()

    def run(self, script: list[str], batch: bool) -> int:
        timeout = self._debugger.session.limits.timeout if batch else None
        for line in script:
            with watchdog(time.monotonic() + timeout if timeout else None):
                reply = self._execute(line)
            if batch and self._interrupted:
                raise KeyboardInterrupt
            if reply.quit or (batch and reply.failed):
                return reply.status
        if not batch:
            self._converse()
        return 0

    def _converse(self) -> None:
        typing = sys.stdin is not None and sys.stdin.isatty()
        if typing:
            self._edit_lines()
        while True:
            try:
                if self._execute(_typed_line(self._console.prompt) if typing else self._next_line()).quit:
                    return
            except Terminated:
                raise
            except KeyboardInterrupt:
                print("Quit")
            except EOFError:
                print("quit")
                return

    def _next_line(self) -> str:
        print(self._console.prompt, end="")
        if line := self._input.readline():
            return line.decode(errors="replace")
        raise EOFError

    def _edit_lines(self) -> None:
        with suppress(ImportError):  # Python can be built without it
            import readline

            readline.set_completer_delims("")
            readline.set_completer(self._completion)
            readline.parse_and_bind(
                "bind ^I rl_complete" if "libedit" in (readline.__doc__ or "") else "tab: complete"
            )

    def _completion(self, line: str, number: int) -> str | None:
        if not number:
            self._matches = self._console.complete(line)
        return self._matches[number] if number < len(self._matches) else None

    def _execute(self, line: str) -> Reply:
        """Runs a line, prints each reply as it comes, and returns the last."""
        with ExitStack() as stack:
            if threading.current_thread() is threading.main_thread():  # no other gets signals
                stack.callback(signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, self._interrupt))
            for reply in self._console.replies(line):
                if reply.text:
                    sys.stdout.flush()
                    print(reply.text, file=sys.stderr if reply.failed else sys.stdout, flush=True)
        return reply

    def _interrupt(self, number: int, frame: object) -> None:
        self._interrupted = True
        if self._input.waiting:
            raise Interrupted("Interrupted while the program waited for input")
        self._debugger.interrupt()
