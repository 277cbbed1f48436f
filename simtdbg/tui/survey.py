"""Asks the debugger for a `Sight`, and keeps the slow parts for next time."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from simtdbg.base.errors import SimtdbgError
from simtdbg.debugger.grids import GridReader, arrays_in_scope
from simtdbg.debugger.inspector import Inspector
from simtdbg.debugger.session import Session
from simtdbg.debugger.snapshot import Snapshot
from simtdbg.ir.code import Function
from simtdbg.tui.masks import has
from simtdbg.tui.sight import Sight, Wanted

if TYPE_CHECKING:
    from simtdbg.profiler.bundles import Row as Bundle
    from simtdbg.profiler.results import LaunchProfile

GRID_REACH = 1 << 16
PROFILES_KEPT = 8


class Surveyor:
    def __init__(self, session: Session) -> None:
        self.inspector = Inspector(session)
        self._session = session
        self._last_array = ""
        self._bundles: dict[Function, Sequence[Bundle]] = {}
        self._profiles: dict[object, LaunchProfile | str] = {}  # or why there is none

    def sight(self, wanted: Wanted) -> Sight:
        inspector = self.inspector
        snapshot = inspector.snapshot()
        sight = Sight(snapshot, wanted, (*inspector.variables(), *inspector.previews()), inspector.findings())
        if wanted.memory and snapshot.frames:
            sight = self._with_memory(sight)
        if wanted.sms:
            estimated = self._session.settings.registers is None
            sight = replace(
                sight, sms=inspector.sms(), launches=inspector.launches(), registers_estimated=estimated
            )
        if wanted.code and snapshot.frames:
            bundles = self._bundles_at(snapshot)
            # Between two statements only variables hold values, and Lanes has those.
            between = snapshot.frames[snapshot.frame].instruction.statement
            registers = () if between else inspector.registers()
            sight = replace(sight, code=inspector.code(), registers=registers, bundles=bundles)
        found = self._profiles.get(self._profile_key(sight), "")
        return (
            replace(sight, profile_problem=found) if isinstance(found, str) else replace(sight, profile=found)
        )

    def _with_memory(self, sight: Sight) -> Sight:
        session, wanted, request = self._session, sight.wanted, self.inspector.request()
        if request:
            lanes = enumerate(request.pointers)
            names = [
                self.inspector.name(pointer) if has(request.mask | request.stray, lane) else ""
                for lane, pointer in lanes
            ]
            sight = replace(sight, request=request, elements=names)
        try:
            viewpoint = session.viewpoint()
            sight = replace(sight, arrays=arrays_in_scope(viewpoint))
            reader = GridReader(session.machine, viewpoint, request, wanted.element, GRID_REACH)
            grid = None if wanted.array else reader.of_request()
            if not grid and (name := wanted.array or self._likeliest_array(sight)):
                grid = reader.of_expression(session.evaluator, name)
            self._last_array = grid.name if grid else self._last_array
            return replace(sight, grid=grid)
        except SimtdbgError as error:
            advice = "; `grid` alone follows the line again." * bool(wanted.array)
            return replace(sight, grid_problem=error.message.rstrip("." * bool(advice)) + advice)

    def _likeliest_array(self, sight: Sight) -> str:
        """The one that the line names, or else the one already on screen, or else the last declared."""
        named = sight.request.span.text.partition("[")[0].strip() if sight.request else ""
        return next(
            (name for name in (named, self._last_array, *sight.arrays[::-1]) if name in sight.arrays), ""
        )

    def _bundles_at(self, snapshot: Snapshot) -> "Sequence[Bundle]":
        if not snapshot.focus or not snapshot.device.issue.vliw:
            return ()
        from simtdbg.profiler.bundles import bundle_rows

        function = snapshot.frames[snapshot.frame].function
        if function not in self._bundles:
            self._bundles[function] = bundle_rows(function, snapshot.device)
        return self._bundles[function]

    def _profile_key(self, sight: Sight) -> object:
        """The model deals blocks to the SMs in turn, and one profile serves all the blocks of an SM."""
        launch, focus = sight.snapshot.launch, sight.snapshot.focus
        if not sight.wanted.profile or not launch or not focus:
            return None
        return self._session.machine, launch.number, focus.block_number % self._session.machine.core.sm_count

    def lacks_profile(self, sight: Sight) -> bool:
        key = self._profile_key(sight)
        return key is not None and key not in self._profiles

    def take_profile(self, sight: Sight, pulse: Callable[[], None]) -> None:
        """`pulse` may raise `InterruptedError`."""
        from simtdbg.debugger.profiles import profile_launch

        launch, focus = sight.snapshot.launch, sight.snapshot.focus
        assert launch and focus
        kept = dict(list(self._profiles.items())[1 - PROFILES_KEPT :])
        found: LaunchProfile | str
        try:
            found = profile_launch(self._session, launch.number, focus.block_number, pulse)
        except InterruptedError:
            found = "Timing was interrupted. Open this view again to start it afresh."
        except SimtdbgError as error:
            found = error.message
        self._profiles = kept | {self._profile_key(sight): found}

    def forget_failures(self) -> None:
        self._profiles = {key: found for key, found in self._profiles.items() if not isinstance(found, str)}
