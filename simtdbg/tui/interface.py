"""What keys and clicks do. It knows neither Textual nor threads, and sends commands through a `Worker`."""

import re
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from simtdbg.tui import keys, layout
from simtdbg.tui.cursor import action_at, moved, row_after
from simtdbg.tui.edits import EditWatcher
from simtdbg.tui.keys import Effect
from simtdbg.tui.prompt import COMMAND, SEARCH
from simtdbg.tui.rows import Action, Change, Press, Row, Send, Visit, targets
from simtdbg.tui.scene import SIDE_PANES, Cursor, Pane, Scene
from simtdbg.tui.sight import Sight, Wanted
from simtdbg.tui.templates import filled
from simtdbg.tui.worker import Crash, Outcome, Progress, Worker

CONSOLE_LENGTH = 200
WHEEL_ROWS = 3
START = "start kernel"
QUESTION = "Quit? Press q or y; any other key stays."
FIRST_STEPS = "Press n to run a line, v to run until the lanes split, N to go back."
_GRID = re.compile(r"grid(?:\s+(.*?)(?:\s*,\s*([1-9]\d{0,8}))?)?")


class Interface:
    """Keys wait for a quick command's outcome, so that they mean the same however fast they are typed."""

    def __init__(self, worker: Worker, commands: Sequence[str] = ()) -> None:
        self.scene = Scene(worker.first_sight)
        self.finished = False
        self.busy = False
        self._worker = worker
        self._view = self.scene.view
        self._prompt = self.scene.prompt
        self._size = 80, 24
        self._screen: layout.Screen | None = None  # until something changes
        self._held_keys: deque[str] = deque()
        self._commands: deque[Callable[[], str]] = deque(partial(str, command) for command in commands)
        self._edits = EditWatcher()
        self._edits.watch(self.scene.snapshot.files)
        self._dispatch()

    @property
    def urgent(self) -> bool:
        return bool(self._prompt.label or self.scene.progress)

    @property
    def screen(self) -> layout.Screen:
        if not self._screen:
            self._screen = layout.compose(self.scene, *self._size)
            self._view.tops |= {area.pane: area.top for area in self._screen.areas}
        return self._screen

    @property
    def settled(self) -> bool:
        return not self._is_holding or bool(self._held_keys)

    def rows(self) -> list[Row]:
        return self.screen.rows

    def resize(self, width: int, height: int) -> None:
        self._size, self._screen = (width, height), None
        self._dispatch()

    @property
    def _is_holding(self) -> bool:
        return self.busy and not self.scene.progress

    def _dispatch(self) -> None:
        """Gives the worker its next job: a command, or a look for a pane that has come on screen."""
        shown, view = layout.views_shown(self._view, *self._size), self._view
        self._worker.wanted = wanted = Wanted(
            memory=Pane.MEMORY in shown,
            sms=Pane.SMS in shown,
            code=Pane.CODE in shown,
            profile=Pane.TIMELINE in shown or view.heat,
            array=view.array,
            element=view.element,
        )
        if not self.busy and not self.finished and (self._commands or wanted != self.scene.sight.wanted):
            self.busy = True
            self._worker.run(self._commands.popleft()() if self._commands else None)

    # From the worker and the disk.

    def poll(self) -> bool:
        scene, is_news = self.scene, not self._worker.news.empty()
        while not self._worker.news.empty():
            match self._worker.news.get():
                case Crash(error):
                    raise error
                case Progress(text, sms, launches) if self.busy:
                    scene.progress = text
                    scene.sight = replace(scene.sight, sms=sms, launches=launches) if sms else scene.sight
                case Outcome() as outcome:
                    self._conclude(outcome)
        edited = Path(self._edits.edited()).name
        if not is_news and edited == scene.edited:
            return False
        scene.edited, self._screen = edited, None
        self._dispatch()
        while self._held_keys and not self._is_holding:
            self._take(self._held_keys.popleft())
        return True

    def _conclude(self, outcome: Outcome) -> None:
        scene, exchange = self.scene, outcome.exchange
        self.busy, scene.progress = not outcome.last, ""
        self.finished |= outcome.quit
        program = scene.snapshot.files
        if outcome.sight:
            self._see(outcome.sight)
        if not exchange:
            return
        scene.console[:] = [*scene.console[1 - CONSOLE_LENGTH :], exchange]
        scene.notice = QUESTION if scene.notice == QUESTION else ""
        scene.reply_read = False
        if exchange.at_finding and self._view.focus is not Pane.FINDINGS:
            self._view.show(Pane.FINDINGS)
        if exchange.failed:
            self._commands.clear()
        elif [each.command for each in scene.console] == [START] and scene.snapshot.focus:
            scene.notice = scene.notice or f"{scene.snapshot.explanation}\n{FIRST_STEPS}"
        elif scene.snapshot.files != program and not scene.snapshot.frames and not self._commands:
            self._send(START)

    def _see(self, sight: Sight) -> None:
        scene, view = self.scene, self._view
        old, new = scene.snapshot, sight.snapshot
        if new.time != old.time:
            scene.earlier = scene.sight
        if (new.time, new.line) != (old.time, old.line):
            view.source_line = None
            view.element = view.element if view.array else None
            view.cursor = view.cursor if view.focus not in (Pane.CODE, Pane.OUTPUT, Pane.CONSOLE) else None
        if (new.focus and new.focus.block, new.device) != (old.focus and old.focus.block, old.device):
            view.sm = view.cycle = view.scheduler = None
        if new.files != old.files:
            scene.earlier = view.source_line = None
            scene.highlighters, scene.highlighted = {}, {}
            self._edits.watch(new.files)
        scene.sight = sight

    # From the user.

    def press(self, key: str) -> None:
        if key == "ctrl+c" and self.busy:
            self._held_keys.clear()
            self._commands.clear()
            self._worker.interrupt()
        elif self._is_holding:
            self._held_keys.append(key)
        else:
            self._take(key)

    def _take(self, key: str) -> None:
        asked, self.scene.notice = self.scene.notice == QUESTION, ""
        if asked:
            self.finished |= key in ("q", "y", "ctrl+d")
        elif self._prompt.label:
            self._type(key)
        elif key in keys.BINDINGS:
            self.scene.reply_read |= keys.BINDINGS[key][0] not in (Effect.SEND, Effect.FILL)
            self._perform(key, *keys.BINDINGS[key])
        self._screen = None
        self._dispatch()

    def paste(self, text: str) -> None:
        """Pasted text is never taken for keys."""
        if not self._prompt.label:
            self._prompt.open(COMMAND)
        self._prompt.insert(text.strip().replace("\r", "\n"))
        self._screen = None

    def click(self, x: int, y: int) -> None:
        screen = self.screen
        self._prompt.close()
        self.scene.notice, self._screen = "", None
        row = screen.rows[y] if 0 <= y < len(screen.rows) else []
        action = next((each.action for each in targets(row) if each.start <= x < each.end), None)
        if (
            (area := screen.area_at(x, y))
            and not isinstance(action, Press)
            and area.pane is not self._view.focus
        ):
            self._view.show(area.pane)
        if action:
            self._act(action)
        self._dispatch()

    def scroll(self, x: int, y: int, down: bool) -> None:
        if area := self.screen.area_at(x, y):
            if area.pane is not self._view.focus:
                self._view.show(area.pane)
            for _ in range(WHEEL_ROWS):
                self.move("down" if down else "up")
            self._screen = None

    def _perform(self, key: str, effect: Effect, argument: str) -> None:
        match effect:
            case Effect.SEND:
                self._commands.append(partial(filled, argument, self.scene, self._view.source_line))
            case Effect.FILL:
                self._prompt.open(COMMAND, filled(argument, self.scene, self._view.source_line))
            case Effect.TOGGLE:
                setattr(self._view, argument, not getattr(self._view, argument))
            case Effect.SHOW:
                self._show(Pane(argument))
            case Effect.CALL:
                getattr(self, argument)(key)

    def _act(self, action: Action) -> None:
        match action:
            case Send(command):
                self._send(command)
            case Change(name, value):
                setattr(self._view, name, value)
                if name == "array":
                    self._view.element, self._view.columns = None, 0
            case Press(key) if key in (Pane.SOURCE.value, Pane.DIVERGENCE.value):
                self._view.show(Pane(key))
            case Press(key):
                self._take(key)
            case Visit(scheduler, cycle):
                timeline = self.scene.sight.timeline
                if timeline and (moment := timeline.next_issue(scheduler, cycle)):
                    self._send(f"goto scheduled {moment.time}")

    def _send(self, command: str) -> None:
        if grid := _GRID.fullmatch(command):
            view = self._view
            view.array, view.columns, view.element = grid[1] or "", int(grid[2] or 0), None
            view.show(Pane.MEMORY)
        else:
            self._commands.append(partial(str, command))

    def _show(self, pane: Pane) -> None:
        """A pane that covers another gives way to it when its key is pressed again."""
        view = self._view
        if pane is view.focus and pane in (*SIDE_PANES, Pane.HELP, Pane.CONSOLE):
            view.show(Pane.DIVERGENCE)
            pane = Pane.SOURCE
        view.show(pane)

    def _type(self, key: str) -> None:
        prompt = self._prompt
        if key in ("escape", "ctrl+x", "ctrl+c") or (key in ("backspace", "ctrl+d") and not prompt.text):
            prompt.close()
        elif key == "enter" and prompt.label == SEARCH:
            self._find(prompt.submit() or self._view.search)
            prompt.close()
        elif key == "enter":
            self._send(prompt.submit())
            if not prompt.stays:
                prompt.close()
        elif key == "tab":
            lines = self._worker.complete(prompt.before) if prompt.label == COMMAND else []
            prompt.complete(lines)
            self.scene.notice = "  ".join(line.split()[-1] for line in lines[:60]) if len(lines) > 1 else ""
        elif len(key) == 1:
            prompt.insert(key)
        else:
            prompt.edit(key)

    def _find(self, text: str) -> None:
        self._view.search = text
        file, start = self.scene.snapshot.line.file, self.scene.cursor_line
        lines = [*range(start + 1, file.line_count + 1), *range(1, start + 1)]
        found = next((line for line in lines if text.casefold() in file.line_text(line).casefold()), None)
        if found:
            self._view.show(Pane.SOURCE)
            self._view.source_line = found
        else:
            self.scene.notice = f"There is no '{text}' in this file."

    # What the table of keys calls. Each is given the key.

    def interrupt(self, key: str) -> None:
        self.scene.notice = "Nothing is running. Press q to quit."

    def ask_to_quit(self, key: str) -> None:
        if self._view.focus is Pane.HELP:
            self.dismiss(key)
        else:
            self.scene.notice = QUESTION

    def dismiss(self, key: str) -> None:
        self._view.zoomed = False
        self._view.show(Pane.SOURCE)

    def return_to_stop(self, key: str) -> None:
        view = self._view
        view.show(Pane.SOURCE)
        view.source_line = view.sm = view.cycle = view.scheduler = view.element = None
        self._send("focus")

    def search(self, key: str) -> None:
        self._prompt.open(SEARCH)

    def next_pane(self, key: str) -> None:
        panes = [area.pane for area in self.screen.areas]
        if len(panes) < 3:
            panes = [pane for pane in Pane if pane not in (Pane.HELP, Pane.CONSOLE)]
        at = panes.index(self._view.focus) if self._view.focus in panes else -1
        self._view.show(panes[(at + (1 if key == "tab" else -1)) % len(panes)])

    def expand(self, key: str) -> None:
        action = self._under_cursor()
        if self._view.cursor and isinstance(action, Change) and action.field == "expanded":
            self._act(action)
        else:
            self._view.expand_all, self._view.expanded = not self._view.expand_all, frozenset()

    def activate(self, key: str) -> None:
        if action := self._under_cursor():
            self._act(action)

    def move(self, key: str) -> None:
        view, area = self._view, self.screen.area_of(self._view.focus)
        key = {"j": "down", "k": "up"}.get(key, key)
        across_lanes = view.focus is Pane.SOURCE or (view.focus is Pane.LANES and not view.cursor)
        if key in ("left", "right") and across_lanes:
            self._take("h" if key == "left" else "l")
        elif area and view.focus is Pane.SOURCE:
            lines = self.scene.snapshot.line.file.line_count
            view.source_line = 1 + row_after(key, self.scene.cursor_line - 1, lines, area.height)
        elif area:
            if not view.cursor:
                # A pane may show more once it has a cursor.
                view.cursor, self._screen = Cursor(0, 0), None
                area = self.screen.area_of(view.focus) or area
                view.cursor = None
            view.cursor = moved(view.cursor, key, area.panel, area.height)
            self._screen = None
            self.scene.notice = self._hint(self._under_cursor())

    def _under_cursor(self) -> Action | None:
        """Without a cursor, the first target from the pane's anchor on."""
        area, cursor = self.screen.area_of(self._view.focus), self._view.cursor
        if not area or area.pane is Pane.SOURCE:
            return None
        places = (
            [cursor] if cursor else [Cursor(row, 0) for row in range(area.panel.anchor, len(area.panel.rows))]
        )
        return next(filter(None, (action_at(area.panel, place) for place in places)), None)

    def _hint(self, action: Action | None) -> str:
        if not isinstance(action, Visit):
            return action.hint if action else ""
        timeline = self.scene.sight.timeline
        return timeline.explain(action.scheduler, action.cycle) if timeline else ""
