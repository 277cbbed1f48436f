"""Makes each effect on the outside world happen once, however often the debugger replays it."""

from array import array
from collections.abc import Callable

from simtdbg.runtime.state import State


class EffectLog:
    """A hash of each effect so far. No checkpoint rewinds it; the state only counts its place in it."""

    def __init__(self, on_divergence: Callable[[State], None]) -> None:
        self._hashes = array("q")
        self._on_divergence = on_divergence

    def is_new(self, state: State, *effect: object) -> bool:
        """Counts the program's next effect, and returns whether it has yet to happen.

        If the user has changed the past, the first effect that differs cuts the log, and all later are new.
        """
        number, digest = state.effects, hash(effect)
        if number < len(self._hashes) and self._hashes[number] != digest:
            self._on_divergence(state)
            del self._hashes[number:]
        state.effects += 1
        if number < len(self._hashes):
            return False
        self._hashes.append(digest)
        return True
