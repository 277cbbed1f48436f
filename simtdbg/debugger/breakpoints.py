"""The user's breakpoints and watchpoints. They outlast a run, and a reload."""

from dataclasses import dataclass, field
from enum import Enum

from simtdbg.debugger.codemap import CodeMap, Location, is_barrier, line_of
from simtdbg.debugger.targets import Target
from simtdbg.engine import READS, WRITES, Event, WarpId, narrow_exponent
from simtdbg.ir.code import Access, Compute, Instruction, Side


class Occasion(Enum):
    """What `break EVENT` waits for."""

    DIVERGENCE = "divergence", Event.DIVERGENCE
    CONFLICT = "conflict", Event.CONFLICT
    UNCOALESCED = "uncoalesced", Event.UNCOALESCED
    BARRIER = "barrier", Event.ANY
    NAN = "nan", Event.NAN
    LAUNCH = "launch", Event.ANY
    FINDING = "finding", Event.ANY

    def __init__(self, word: str, event: Event) -> None:
        self.word = word
        self.event = event


OCCASIONS = {occasion.word: occasion for occasion in Occasion}


class Vigil(Enum):
    """The kinds of watchpoint: the command, gdb's name for it, and the accesses."""

    WRITE = "watch", "Watchpoint", int(WRITES)
    READ = "rwatch", "Read watchpoint", int(READS)
    ACCESS = "awatch", "Access (read/write) watchpoint", int(READS | WRITES)

    def __init__(self, word: str, title: str, kinds: int) -> None:
        self.word = word
        self.title = title
        self.kinds = kinds


@dataclass(eq=False, kw_only=True)
class Stopper:
    number: int = 0  # 0 for one of the debugger's own
    condition: str = ""
    enabled: bool = True
    temporary: bool = False
    hits: int = 0
    ignore: int = 0
    commands: tuple[str, ...] = ()  # to run at each stop

    def counts(self) -> bool:
        """Notes a hit, and gives whether to stop for it."""
        self.hits += 1
        ignored = self.ignore > 0
        self.ignore -= ignored
        return not ignored


def _makes_floats(instruction: Instruction) -> bool:
    if not isinstance(instruction, Compute) or not instruction.operation.type.is_float:
        return False
    return instruction.operation.result.is_float or bool(narrow_exponent(instruction))


@dataclass(eq=False, kw_only=True)
class Breakpoint(Stopper):
    occasion: Occasion | None = None
    location: Location | None = None  # None for an event anywhere, and for a place that a reload lost
    place: str = ""  # what finds the location again
    # For each launch, the earliest time at which it stopped one of its warps, and the last such warp.
    reached: dict[int, tuple[int, WarpId]] = field(default_factory=dict)

    @property
    def title(self) -> str:
        return f"{'Temporary breakpoint' if self.temporary else 'Breakpoint'} {self.number}"

    @property
    def what(self) -> str:
        where = self.place + " <no code>" * bool(self.place and not self.location)
        return f"on {self.occasion.word}{' at ' * bool(where)}{where}" if self.occasion else where

    def covers(self, code: CodeMap, address: int) -> bool:
        if self.location is None:
            return not self.place
        function, instruction = code.linker.places[address]
        if self.location.functions:
            return function in self.location.functions
        return self.location.line in (line_of(instruction), line_of(instruction.span))

    def addresses(self, code: CodeMap, names: set[str]) -> list[int]:
        """`names` are those in its condition."""
        device = code.on(Side.DEVICE, library=True)
        match self.occasion:
            case None:
                return code.stops_at(self.location, names) if self.location else []
            case Occasion.DIVERGENCE:
                candidates = code.splits
            case Occasion.CONFLICT | Occasion.UNCOALESCED:
                candidates = code.addresses(device, lambda each: isinstance(each, Access))
            case Occasion.BARRIER:
                candidates = code.addresses(device, is_barrier)
            case Occasion.NAN:
                candidates = code.addresses(code.loaded, _makes_floats)
            case Occasion.LAUNCH:
                candidates = code.first_statements(code.kernels)
            case Occasion.FINDING:
                candidates = []
        return [address for address in candidates if self.covers(code, address)]


@dataclass(eq=False, kw_only=True)
class Watchpoint(Stopper):
    vigil: Vigil
    text: str
    target: Target | None  # None after a reload, until a stop where the text means something

    @property
    def title(self) -> str:
        return f"{self.vigil.title} {self.number}: {self.text}"

    @property
    def what(self) -> str:
        return f"{self.vigil.word} {self.text}" + " <not yet in scope>" * (self.target is None)


def description(stopper: Breakpoint | Watchpoint) -> str:
    return stopper.what + f" if {stopper.condition}" * bool(stopper.condition)
