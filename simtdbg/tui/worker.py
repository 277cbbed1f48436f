"""The thread that owns the debugger. It does one job at a time, so that the keys stay alive while it runs."""

import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from queue import SimpleQueue

from simtdbg.debugger.console import Console
from simtdbg.debugger.snapshot import LaunchInfo, SmInfo
from simtdbg.tui.scene import Exchange
from simtdbg.tui.sight import Sight, Wanted
from simtdbg.tui.survey import Surveyor

PROGRESS_AFTER = 0.15  # seconds; a quicker job shows only its outcome
PROGRESS_EVERY = 0.25
SILENCE = 0.4  # after which a job that has reported nothing is said to be at work


@dataclass(frozen=True)
class Progress:
    text: str
    sms: Sequence[SmInfo] = ()  # while they are on screen
    launches: Sequence[LaunchInfo] = ()


@dataclass(frozen=True)
class Outcome:
    sight: Sight | None
    exchange: Exchange | None = None
    quit: bool = False
    last: bool = True  # of its job


@dataclass(frozen=True)
class Crash:
    error: Exception


News = Progress | Outcome | Crash


class Worker:
    def __init__(self, console: Console) -> None:
        self.news: SimpleQueue[News] = SimpleQueue()
        self.on_news: Callable[[], object] = lambda: None  # called on the worker's thread
        self.wanted = Wanted()
        self._console = console
        self._surveyor = Surveyor(console.session)
        self._jobs: SimpleQueue[Callable[[], None] | None] = SimpleQueue()
        self._next_report = 0.0
        self._interrupted = self._reported = False
        self.first_sight = self._surveyor.sight(self.wanted)
        console.session.on_progress = self._running
        self._thread = threading.Thread(target=self._work, name="simtdbg-worker", daemon=True)
        self._thread.start()

    def run(self, command: str | None) -> None:
        """Without a command it only looks again."""
        self._interrupted = False
        self._jobs.put(lambda: self._job(command))

    def complete(self, line: str) -> list[str]:
        return self._console.complete(line)

    def interrupt(self) -> None:
        self._interrupted = True
        self._console.session.interrupt()

    def remark(self, text: str) -> None:
        """Shows it as the present job's progress."""
        self._tell(Progress(text))

    def close(self) -> None:
        self.interrupt()
        self._jobs.put(None)
        self._thread.join(timeout=2)

    def _work(self) -> None:
        while job := self._jobs.get():
            self._next_report = time.monotonic() + PROGRESS_AFTER
            self._reported = False
            reminder = threading.Timer(SILENCE, self._remind)
            reminder.daemon = True
            reminder.start()
            try:
                job()
            except Exception as error:
                self._tell(Crash(error))
            reminder.cancel()
        self._console.session.close()  # here, since no other thread knows that the machine has stopped

    def _remind(self) -> None:
        if not self._reported:
            self.remark("Working…")

    def _job(self, command: str | None) -> None:
        exchange = None
        if command is not None:
            reply = self._console.execute(command)
            told = reply.explanation in reply.brief
            text = reply.brief if told else f"{reply.brief}\n{reply.explanation}"
            at_finding = bool(reply.explanation) and self._console.session.arrival.finding is not None
            exchange = Exchange(command, text.strip("\n"), reply.failed, at_finding)
            if reply.quit:
                self._tell(Outcome(None, exchange, quit=True))
                return
        if not self.wanted.profile:
            self._surveyor.forget_failures()
        sight = self._surveyor.sight(self.wanted)
        if self._surveyor.lacks_profile(sight):
            self._tell(Outcome(sight, exchange, last=False))
            self._surveyor.take_profile(sight, self._timing)
            sight, exchange = self._surveyor.sight(self.wanted), None
        self._tell(Outcome(sight, exchange))

    def _tell(self, news: News) -> None:
        self._reported = True
        self.news.put(news)
        self.on_news()

    def _is_report_due(self) -> bool:
        if due := time.monotonic() >= self._next_report:
            self._next_report = time.monotonic() + PROGRESS_EVERY
        return due

    def _running(self, step: int) -> None:
        if self._is_report_due():
            inspector = self._surveyor.inspector
            launches = inspector.launches()
            text = f"Running: step {step:,}"
            for each in launches[:1]:
                text += f", {each.done:,} of {each.done + each.resident + each.pending:,} blocks done"
            self._tell(
                Progress(f"{text}. Ctrl+C stops.", inspector.sms() if self.wanted.sms else (), launches)
            )

    def _timing(self) -> None:
        if self._interrupted:
            raise InterruptedError
        if self._is_report_due():
            self._tell(Progress("Timing this launch. Ctrl+C stops."))
