"""The simulated machine. Other packages import only the names that this module exports."""

from simtdbg.engine.accessor import Accessor
from simtdbg.engine.checkpoints import Checkpoint, Checkpoints
from simtdbg.engine.core import previews
from simtdbg.engine.core.fault_kinds import WORDING, FaultKind
from simtdbg.engine.core.histories import rivals_of
from simtdbg.engine.core.initialised import shadow_of
from simtdbg.engine.core.layout import IMAGE, LANE_POINTERS, MAX_FAULTS, MB, NOWHERE, PROBE_STACK, SMS
from simtdbg.engine.core.pointers import allocation_of, id_of
from simtdbg.engine.core.records import Block, Code, Distance, Kind, Launch, Owner, Schedule, Sm, State, Warp
from simtdbg.engine.core.traps import Event, Trap
from simtdbg.engine.counters import Counting, LaunchCounts, Table, dtype_of
from simtdbg.engine.faults import Fault, Party, Rival
from simtdbg.engine.kernels import Kernel, LaunchRequest
from simtdbg.engine.linker import Linker, Place
from simtdbg.engine.machine import Machine, Settings, Stop
from simtdbg.engine.regions import Region
from simtdbg.engine.services import ServiceCall, ThreadId
from simtdbg.engine.traps import READS, WRITES, narrow_exponent
from simtdbg.engine.views import (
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
