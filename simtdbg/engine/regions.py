"""What a pointer points into."""

from dataclasses import dataclass

from simtdbg.engine.core.records import Owner
from simtdbg.ir.code import Function
from simtdbg.ir.values import Space, Static, Storage


@dataclass(frozen=True)
class Region:
    start: int  # a pointer
    offset: int  # of the pointer in question, which may be outside
    size: int
    space: Space
    owner: Owner
    read_only: bool
    storage: Storage | Function | None  # unless it was allocated at run time
    site: int  # the instruction that allocated it
    freed_at: int
    holder: "Region | None"  # where its address was stored, as by `cudaMalloc`

    @property
    def freed(self) -> bool:
        return self.owner is Owner.FREED

    @property
    def origin(self) -> object:
        """What one line allocates again and again counts as one object."""
        return self.storage or self.site or self.start

    @property
    def static(self) -> Static | None:
        return self.storage if isinstance(self.storage, Static) else None
