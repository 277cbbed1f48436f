"""Takes lines of the command language, and gives replies."""

import re
from collections.abc import Iterator
from dataclasses import replace

from simtdbg.base.errors import ExitStatus, SimtdbgError, UsageError
from simtdbg.base.source import printable
from simtdbg.debugger.commands import COMMANDS
from simtdbg.debugger.commands.base import Completes, Desk
from simtdbg.debugger.commands.manual import find, next_words, read_name
from simtdbg.debugger.expressions import MACHINE_VARIABLES
from simtdbg.debugger.inspector import Inspector
from simtdbg.debugger.reports import Reply
from simtdbg.debugger.session import BudgetSpent, Interrupted, Session
from simtdbg.debugger.variables import variables_in
from simtdbg.ir.values import Static

__all__ = ["Console", "Reply"]

BUILT_IN_NAMES = [
    f"{name}.{axis}" for name in ("threadIdx", "blockIdx", "blockDim", "gridDim") for axis in "xyz"
]
MOST_QUEUED = 1_000_000  # lines that one command may lead to, through scripts and breakpoints


def _complaint(error: SimtdbgError) -> str:
    if error.span and not error.span.file.name.startswith("<"):
        return str(error)
    return error.message[:1].upper() + error.message[1:]


class Console:
    def __init__(self, session: Session) -> None:
        self.session = session
        self._desk = Desk(session, Inspector(session), COMMANDS)
        self._variables: list[str] = []  # as of the last command, since completion may come from any thread

    @property
    def prompt(self) -> str:
        return ">" if self._desk.recording else "(simtdbg) "

    def execute(self, line: str) -> Reply:
        """With the commands that it leads to. A user's mistake gives a reply that `failed`."""
        replies = list(self.replies(line))
        last = replies[-1]
        explanations = [each.explanation for each in replies if each.explanation]
        return replace(
            last,
            text="\n".join(each.text for each in replies if each.text),
            brief="\n".join(each.brief for each in replies if each.brief),
            explanation=explanations[-1] if explanations else "",
        )

    def replies(self, line: str) -> Iterator[Reply]:
        """As `execute`, one command at a time."""
        desk = self._desk
        self.session.begin_command()
        desk.queue = [line if line.strip() or desk.recording else desk.repeat]
        for _ in range(MOST_QUEUED):
            reply = self._run(desk.queue.pop(0).strip())
            viewpoint = self.session.find_viewpoint()
            self._variables = [each.name for each in variables_in(viewpoint.frame)] if viewpoint else []
            yield reply
            if reply.failed or reply.quit or not desk.queue:
                return
        limit = f"That led to more than {MOST_QUEUED:,} commands."
        yield Reply(limit, brief=limit, failed=True, status=ExitStatus.USAGE)

    def _run(self, line: str) -> Reply:
        try:
            if self._desk.queue:
                self.session.pulse()
            reply = self._dispatch(line)
        except Interrupted as interruption:
            status = interruption.status if isinstance(interruption, BudgetSpent) else ExitStatus.USAGE
            reply = Reply(
                f"{interruption.message}.", brief=f"{interruption.message}.", failed=True, status=status
            )
        except SimtdbgError as error:
            reply = Reply(_complaint(error), brief=_complaint(error), failed=True, status=ExitStatus.USAGE)
        except OSError as error:
            if error.filename is None:
                raise
            message = f"Cannot read {error.filename}: {error.strerror}."
            reply = Reply(message, brief=message, failed=True, status=ExitStatus.USAGE)
        notices, self.session.notices = self.session.notices, []
        text, brief = ("\n".join(filter(None, [*notices, each])) for each in (reply.text, reply.brief))
        return replace(
            reply, text=printable(text), brief=printable(brief), explanation=printable(reply.explanation)
        )

    def _dispatch(self, line: str) -> Reply:
        desk = self._desk
        if not line or line.startswith("#"):
            return Reply()
        if desk.recording:
            number, lines = desk.recording
            if line == "end":
                self.session.stoppers[number].commands, desk.recording = tuple(lines), None
            else:
                lines.append(line)
            return Reply()
        desk.repeat = ""
        command, rest = find(COMMANDS, line)
        if rest and not command.arguments:
            raise UsageError(f"`{command.name}` takes no argument.")
        result = command.handler(desk, rest)
        if command.repeats:
            desk.repeat = line
        if isinstance(result, Reply):
            return result
        text = result if isinstance(result, str) else "\n".join(result or ())
        return Reply(text, brief=text)

    def complete(self, line: str) -> list[str]:
        """Whole lines that go on from this one's last word."""
        last = re.search(
            r"[\w$.]*$" if " " in line.strip() and not line.startswith(("set b", "help")) else r"[\w-]*$",
            line,
        )
        assert last
        head, typed = line[: last.start()], last[0]
        return [head + word for word in sorted(set(self._candidates(head))) if word.startswith(typed)]

    def _candidates(self, head: str) -> list[str]:
        words, rest = read_name(COMMANDS, head)
        found = [] if rest else next_words(COMMANDS, words)
        command = next((each for each in COMMANDS if each.name == " ".join(words)), None)
        if command is None:
            return found
        completes = Completes.EXPRESSION if re.search(r"\bif\b", rest) else command.completes
        code = self.session.code
        functions = [function.name for function in code.functions]
        match completes:
            case Completes.EXPRESSION:
                objects = list(code.linker.objects.values())
                statics = [
                    each.name
                    for each in objects
                    if isinstance(each, Static) and each.name and not each.span.file.library
                ]
                dollars = [f"${name}" for name in MACHINE_VARIABLES]
                return [*found, *self._variables, *statics, *functions, *BUILT_IN_NAMES, *dollars]
            case Completes.LOCATION:
                found += functions
            case Completes.BOOKMARK:
                found += list(self.session.bookmarks)
            case Completes.COMMAND:
                found += self._candidates(rest)
        return [*found, *command.words]
