"""The simulated machine: it loads IR, runs it, checks it, and can be saved and restored.

Other packages import only the names that this module exports. docs/internals/engine.md explains the design.
"""

from simtdbg.engine.checkpoints.chain import Checkpoint, Checkpoints
from simtdbg.engine.core.checkers.races.histories import rivals_of
from simtdbg.engine.core.checkers.uninitialized.written_bytes import shadow_of
from simtdbg.engine.core.memory.pointers import allocation_of, id_of
from simtdbg.engine.core.observe import previews
from simtdbg.engine.core.observe.trap_tests import Event, Trap
from simtdbg.engine.core.state.fault_kinds import WORDING, FaultKind
from simtdbg.engine.core.state.layout import IMAGE, LANE_POINTERS, MAX_FAULTS, MB, NOWHERE, PROBE_STACK, SMS
from simtdbg.engine.core.state.records import (
    Block,
    Code,
    Distance,
    Kind,
    Launch,
    Owner,
    Schedule,
    Sm,
    State,
    Warp,
)
from simtdbg.engine.counting import Counting, LaunchCounts, Table, dtype_of
from simtdbg.engine.faults.model import Fault, Party, Rival
from simtdbg.engine.loader.kernels import Kernel, LaunchRequest
from simtdbg.engine.loader.linker import Linker, Place
from simtdbg.engine.loader.regions import Region
from simtdbg.engine.machine import Machine, Settings, Stop
from simtdbg.engine.memory.accessor import Accessor
from simtdbg.engine.observe.traps import READS, WRITES, narrow_exponent
from simtdbg.engine.observe.views import (
    HOST,
    Frame,
    GroupView,
    WarpId,
    WarpView,
    coordinates,
    resident_blocks,
    started_warps,
    unsigned,
)
from simtdbg.engine.runtime_calls import ServiceCall, ThreadId

__all__ = [
    "HOST",
    "IMAGE",
    "LANE_POINTERS",
    "MAX_FAULTS",
    "MB",
    "NOWHERE",
    "PROBE_STACK",
    "READS",
    "SMS",
    "WORDING",
    "WRITES",
    "Accessor",
    "Block",
    "Checkpoint",
    "Checkpoints",
    "Code",
    "Counting",
    "Distance",
    "Event",
    "Fault",
    "FaultKind",
    "Frame",
    "GroupView",
    "Kernel",
    "Kind",
    "Launch",
    "LaunchCounts",
    "LaunchRequest",
    "Linker",
    "Machine",
    "Owner",
    "Party",
    "Place",
    "Region",
    "Rival",
    "Schedule",
    "ServiceCall",
    "Settings",
    "Sm",
    "State",
    "Stop",
    "Table",
    "ThreadId",
    "Trap",
    "Warp",
    "WarpId",
    "WarpView",
    "allocation_of",
    "coordinates",
    "dtype_of",
    "id_of",
    "narrow_exponent",
    "previews",
    "resident_blocks",
    "rivals_of",
    "shadow_of",
    "started_warps",
    "unsigned",
]
