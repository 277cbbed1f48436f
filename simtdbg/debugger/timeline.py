"""One run's history, and travel along it by checkpoint and replay.

A moment is a time: the count of instructions run. The machine is deterministic, so history is only what the
user did to it. The state at a moment includes the deeds of that moment.
"""

import time
from bisect import bisect_left, bisect_right
from collections.abc import Callable
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple, TypeVar

from simtdbg.base.errors import SimtdbgError
from simtdbg.engine import HOST, MB, NOWHERE, Checkpoint, Checkpoints, Machine, Stop, WarpId

MEMORY_BUDGET = 512 * MB  # besides one whole copy of the machine
MOST_CHECKPOINTS = 256
# Fresh memory is dear, so the budget is earned as the run goes on. Until then, checkpoints that hold the same
# pages again are thinned, as far as that leaves no gap over `WIDEST_GAP` times its distance from now.
FIRST_ROOM, ROOM_PER_SECOND = 64 * MB, 16 * MB
FEW_COPIES, WIDEST_GAP = 1.25, 3
# Seconds of running between two checkpoints. A step back replays such a stretch twice.
SPACING = 0.025
# A program that changes the same pages again and again runs this many times as long as its checkpoints take.
RUNNING_TO_SAVING = 6
# A long replay leaves checkpoints ever closer to its target, since the next step back starts there.
APPROACH = 4
NEAR = 1 << 14
# A step back may leap from a kernel to the host's line, so checkpoints before host code are worth more.
HOST_WORTH = 64
SHORTEST_SLICE, LONGEST_SLICE = 1 << 10, 1 << 21

Seen = TypeVar("Seen")


class Solo(NamedTuple):
    """One warp ran out of turn."""

    start: int
    end: int
    warp: WarpId


class Deed(NamedTuple):
    """A change that takes no time."""

    time: int
    action: Callable[[], object]


@dataclass(frozen=True)
class Moment:
    """A time with the history that led to it, so it can be reached even after the past has changed."""

    time: int
    solos: tuple[Solo, ...]
    deeds: tuple[Deed, ...]


def _nothing() -> None:
    pass


class Timeline:
    def __init__(self, machine: Machine, pulse: Callable[[], None], budget: int = MEMORY_BUDGET) -> None:
        """`pulse` is called between slices of a run, and may raise to end it."""
        self.machine = machine
        self.checkpoints = Checkpoints(machine)
        self.furthest = 0
        self.edits = 0  # counts the changes to history
        self.on_leaving_frontier: Callable[[], None] = _nothing
        self._pulse = pulse
        self._budget = self._room = budget
        self._solos: list[Solo] = []
        self._deeds: list[Deed] = []
        self._deeds_done = 0
        self._slice = NEAR
        self._unsaved = 0.0  # seconds of running since the last checkpoint
        self._spacing = SPACING
        self._stretches: dict[Checkpoint, float] = {}  # seconds from the checkpoint before
        self._recovering = False
        self._pinned: Checkpoint | None = None
        self._glance_from: Checkpoint | None = None
        machine.next_warp()
        self.checkpoints.take()

    def close(self) -> None:
        """Frees the checkpoints now, without waiting for the garbage collector."""
        self._stretches.clear()
        self._pinned = self._glance_from = None
        del self.checkpoints

    @property
    def time(self) -> int:
        return self._glance_from.time if self._glance_from else self.machine.time

    @property
    def at_frontier(self) -> bool:
        return self.time == self.furthest

    def upcoming(self) -> tuple[WarpId | None, int]:
        """The warp that history runs next, and how many instructions its turn has left at most."""
        solo = self._solo_ahead()
        if solo and solo.start <= self.time:
            return solo.warp, solo.end - self.time
        view, core = self.machine.next_warp(), self.machine.core
        if view is None:
            return None, 0
        return view.id, NOWHERE if view.id == HOST else min(core.turn_left, core.slice_left)

    # Forwards.

    def run(self, steps: int = NOWHERE, armed: bool = True, saving: bool = True) -> Stop:
        """One slice along history. It may end early with `BUDGET`."""
        now = self.time
        solo = self._solo_ahead()
        ahead = self._checkpoint_after(now)
        ends = [now + steps, ahead.time if ahead else NOWHERE]
        ends += [deed.time for deed in self._deeds[self._deeds_done : self._deeds_done + 1]]
        ends += [solo.start if solo.start > now else solo.end] if solo else []
        stop = self._run_slice(solo.warp if solo and solo.start <= now else None, min(ends) - now, armed)
        self._do_deeds()
        if ahead and ahead.time == self.time:
            self.checkpoints.reached(ahead)
            self._unsaved = 0
        if saving:
            self._save_if_due()
        return Stop.BUDGET if stop is Stop.BLOCKED else stop

    def run_alone(self, warp: WarpId, steps: int = NOWHERE, armed: bool = True) -> Stop:
        """One slice out of turn. What history had after this moment is forgotten."""
        start = self.time
        self._forget_after(start)
        stop = self._run_slice(warp, steps, armed)
        if self._solos and self._solos[-1][1:] == (start, warp):
            start = self._solos.pop().start
        if self.time > start:
            self._solos.append(Solo(start, self.time, warp))
        self._save_if_due()
        return stop

    def do(self, action: Callable[[], object]) -> None:
        """Changes the machine now, and in every replay. If `action` raises, nothing has changed."""
        now = self.time
        try:
            action()
        except SimtdbgError:
            self._rebuild(now)
            raise
        self._forget_after(now)
        if self.checkpoints.chain[-1].time == now > 0:
            self._drop(self.checkpoints.chain[-1])
        self._deeds.append(Deed(now, action))
        self._deeds_done += 1

    def _run_slice(self, alone: WarpId | None, steps: int, armed: bool) -> Stop:
        assert not self._glance_from
        if not self._recovering:
            self._pulse()
        machine = self.machine
        steps, start, began = min(steps, self._slice), machine.time, time.thread_time()
        machine.hot_code.resting = start < self.furthest
        deadline = time.monotonic() + SPACING if steps > 1 else None  # calls to the runtime can be slow
        try:
            stop = machine.run_alone(alone, steps, armed) if alone else machine.run(steps, armed, deadline)
        except SimtdbgError:
            if alone:
                self._rebuild(start)
            elif not self._recovering:
                self._recover()
            raise
        spent = time.thread_time() - began
        self._unsaved += spent
        if machine.time - start == self._slice or spent > SPACING:
            fitting = int((machine.time - start) * SPACING / 3 / max(spent, 1e-6))
            self._slice = max(SHORTEST_SLICE, min(fitting, 4 * self._slice, LONGEST_SLICE))
        self.furthest = max(self.furthest, machine.time)
        return stop

    def _recover(self) -> None:
        """The runtime gave up halfway through a call, so the state is rebuilt as of just before it."""
        failed_at = self.machine.time
        self._recovering = True
        try:
            self._rebuild(failed_at)
        except SimtdbgError:  # it was no call, but what follows the end of a launch
            self._rebuild(max(failed_at - 1, 0))
        finally:
            self._recovering = False

    def _solo_ahead(self) -> Solo | None:
        index = bisect_right(self._solos, self.time, key=lambda solo: solo.end)
        return self._solos[index] if index < len(self._solos) else None

    def _do_deeds(self) -> None:
        while self._deeds_done < len(self._deeds) and self._deeds[self._deeds_done].time == self.time:
            self._deeds[self._deeds_done].action()
            self._deeds_done += 1

    def _forget_after(self, now: int) -> None:
        self.edits += 1
        self.furthest = now
        del self._deeds[self._deeds_done :]
        while self._solos and self._solos[-1].end > now:
            last = self._solos.pop()
            self._solos += [last._replace(end=now)] if last.start < now else []
        while self.checkpoints.chain[-1].time > now:
            self._drop(self.checkpoints.chain[-1])

    # Travel.

    def seek(self, target: int) -> None:
        """No trap fires on the way. A target past the program's end gives the end."""
        nearest = self._checkpoint_before(target + 1)
        if not nearest.time <= self.time <= target:
            self._restore(nearest)
        while target - self.time > NEAR and not self.machine.ended:
            self._replay_to(target - (target - self.time) // APPROACH)
            if self._unsaved > SPACING / 8:
                self._save()
        self._replay_to(target)
        if self._unsaved > SPACING:
            self._save()

    def rewind_before(self, end: int, reach: int) -> None:
        """To the last checkpoint before a time, or to the earliest that is within `reach` of it."""
        farthest = self._checkpoint_after(end - reach - 1)
        self._restore(farthest if farthest and farthest.time < end else self._checkpoint_before(end))

    def last_change(self, address: int, end: int) -> int:
        """A time after which the page at that address stayed as it was until `end`, by the checkpoints."""
        last = self._checkpoint_before(end + 1)
        while last.time == end > 0 and not last.holds(address):
            last = self._checkpoint_before(end)
            end = last.time
        return end

    def rewind_until(self, is_early: Callable[[], bool]) -> None:
        """To the last checkpoint at which something holds that, once false, stays so."""
        times = [each.time for each in self.checkpoints.chain if each.time < self.time]

        def is_late(at: int) -> bool:
            self.seek(at)
            return not is_early()

        self.seek(times[max(bisect_left(times, True, key=is_late) - 1, 0)])

    def before_deeds(self, at: int, look: Callable[[], Seen]) -> Seen:
        """Travels to a moment, and looks just before its deeds are done."""
        self.seek(max(at - 1, 0))
        seen = []
        index = bisect_left(self._deeds, at, key=lambda deed: deed.time)
        self._deeds.insert(index, Deed(at, lambda: seen.append(look())))
        try:
            self._rebuild(max(at - 1, 0))
            self._replay_to(at)
        finally:
            del self._deeds[index]
            self._deeds_done -= bool(seen)
        return seen[0]

    def pin(self) -> Checkpoint:
        """Gives the present moment a checkpoint that lasts until the next one is pinned."""
        last = self._checkpoint_before(self.time + 1)
        self._pinned = last if last.time == self.time else self._save()
        return self._pinned

    def moment(self, at: int) -> Moment:
        solos = (solo._replace(end=min(solo.end, at)) for solo in self._solos if solo.start < at)
        return Moment(at, tuple(solos), tuple(deed for deed in self._deeds if deed.time <= at))

    def go_to(self, moment: Moment) -> None:
        """If history has since taken another way, the moment's own takes its place."""
        ours = self.moment(moment.time)
        differences = [each.start for each in set(ours.solos) ^ set(moment.solos)]
        differences += [each.time for each in set(ours.deeds) ^ set(moment.deeds)]
        if differences:
            self.seek(max(min(differences) - 1, 0))
            self._forget_after(self.time)
            self._solos, self._deeds = list(moment.solos), list(moment.deeds)
            self._rebuild(self.time)
        self.seek(moment.time)

    def _replay_to(self, target: int) -> None:
        traps = self.machine.traps
        listening, traps.listening = traps.listening, False
        try:
            while self.time < target and not self.machine.ended:
                self.run(target - self.time, armed=False)
        finally:
            traps.listening = listening

    def _rebuild(self, target: int) -> None:
        self._load(self._checkpoint_before(target + 1))
        self._replay_to(target)

    def _restore(self, checkpoint: Checkpoint) -> None:
        if self.at_frontier:
            self.on_leaving_frontier()
        self._load(checkpoint)

    def _load(self, checkpoint: Checkpoint) -> None:
        self.checkpoints.restore(checkpoint)
        self._unsaved = 0
        self._deeds_done = checkpoint.time and bisect_right(
            self._deeds, checkpoint.time, key=lambda deed: deed.time
        )
        self._do_deeds()

    # Looking ahead without changing history.

    @property
    def glancing(self) -> bool:
        return self._glance_from is not None

    def begin_glance(self) -> None:
        """What is done to the machine directly, from now until `end_glance`, never happened."""
        self._glance_from = self._glance_from or self.pin()

    def end_glance(self) -> None:
        if origin := self._glance_from:
            self._glance_from = None
            self._load(origin)

    # Checkpoints.

    def _checkpoint_before(self, end: int) -> Checkpoint:
        chain = self.checkpoints.chain
        return chain[max(bisect_left(chain, end, key=lambda each: each.time) - 1, 0)]

    def _checkpoint_after(self, start: int) -> Checkpoint | None:
        chain = self.checkpoints.chain
        index = bisect_right(chain, start, key=lambda each: each.time)
        return chain[index] if index < len(chain) else None

    def _save_if_due(self) -> None:
        if self._unsaved >= self._spacing:
            self._save()

    def _save(self) -> Checkpoint:
        last = self._checkpoint_before(self.time + 1)
        if last.time == self.time:
            return last
        began = time.thread_time()
        checkpoint = self.checkpoints.take()
        self._stretches[checkpoint] = self._unsaved
        if following := self._checkpoint_after(self.time):
            self._stretches[following] = max(self._stretches[following] - self._unsaved, 0)
        self._thin(checkpoint)
        paying = RUNNING_TO_SAVING * (time.thread_time() - began)
        self._spacing = paying if paying > SPACING and self.checkpoints.are_repeating else SPACING
        self._unsaved = 0
        return checkpoint

    def _thin(self, newest: Checkpoint) -> None:
        """Drops those whose loss leaves the smallest gap for its distance from the present."""
        checkpoints, chain = self.checkpoints, self.checkpoints.chain
        if checkpoints.size > self._room:
            self._room = self._budget + checkpoints.image_size
        earned = FIRST_ROOM + ROOM_PER_SECOND * sum(self._stretches.values())
        while True:
            must = checkpoints.size > self._room or len(chain) > MOST_CHECKPOINTS
            if not must and (checkpoints.size <= earned or checkpoints.copies_per_page < FEW_COPIES):
                return
            losses = self._losses(newest)
            cheapest = min(losses, key=losses.__getitem__, default=None)
            if cheapest is None or (not must and losses[cheapest] > WIDEST_GAP):
                return
            self._drop(cheapest)

    def _losses(self, newest: Checkpoint) -> dict[Checkpoint, float]:
        chain = self.checkpoints.chain
        seconds = [0, *accumulate(self._stretches[each] for each in chain[1:])]
        now, losses = seconds[chain.index(newest)], {}
        for at, each in enumerate(chain):
            if at and each not in (newest, self._pinned):
                heir = min(at + 1, len(chain) - 1)
                worth = HOST_WORTH if chain[heir].host_ran else 1
                losses[each] = worth * (seconds[heir] - seconds[at - 1]) / (abs(seconds[at] - now) + SPACING)
        return losses

    def _drop(self, checkpoint: Checkpoint) -> None:
        seconds = self._stretches.pop(checkpoint)
        if heir := self._checkpoint_after(checkpoint.time):
            self._stretches[heir] += seconds
        self.checkpoints.drop(checkpoint)
