"""The line being typed. It is plain state, so that keys typed ahead of the screen are never misrouted."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import takewhile

from simtdbg.tui.text.rows import one_line

COMMAND = "(simtdbg) "
SEARCH = "/"


def _common_start(lines: Sequence[str]) -> str:
    alike = takewhile(lambda letters: len(set(letters)) == 1, zip(*lines, strict=False))
    return "".join(letters[0] for letters in alike)


@dataclass
class Prompt:
    label: str = ""  # empty while the keys go elsewhere
    stays: bool = False  # open after Enter, unless a key opened it for one command
    before: str = ""  # the text before the cursor
    after: str = ""
    history: list[str] = field(default_factory=list)
    recalled: int = 0  # how far back in the history

    @property
    def text(self) -> str:
        return self.before + self.after

    def open(self, label: str, text: str = "") -> None:
        self.label, self.before, self.after, self.recalled = label, text, "", 0
        self.stays = not text

    def close(self) -> None:
        self.open("")

    def submit(self) -> str:
        text = self.text.strip()
        if text and self.label == COMMAND and self.history[-1:] != [text]:
            self.history.append(text)
        self.before, self.after, self.recalled = "", "", 0
        return text

    def insert(self, text: str) -> None:
        self.before += one_line(text)

    def complete(self, lines: Sequence[str]) -> None:
        """Extends the text before the cursor to what all of these completions start with."""
        if lines:
            self.before = lines[0] + " " if len(lines) == 1 else _common_start(lines)

    def edit(self, key: str) -> None:
        before, after = self.before, self.after
        match key:
            case "backspace":
                self.before = before[:-1]
            case "delete" | "ctrl+d":
                self.after = after[1:]
            case "left":
                self.before, self.after = before[:-1], before[-1:] + after
            case "right":
                self.before, self.after = before + after[:1], after[1:]
            case "home" | "ctrl+a":
                self.before, self.after = "", before + after
            case "end" | "ctrl+e":
                self.before, self.after = before + after, ""
            case "ctrl+u":
                self.before = ""
            case "ctrl+k":
                self.after = ""
            case "ctrl+w":
                self.before = re.sub(r"\S*\s*$", "", before)
            case "up" | "down":
                self.recalled = min(max(self.recalled + (1 if key == "up" else -1), 0), len(self.history))
                self.before, self.after = self.history[-self.recalled] if self.recalled else "", ""
