"""Setting traps. A trap stops a warp just before an instruction, or silently remembers its last hit."""

from collections.abc import Iterable

from simtdbg.engine.core.layout import NOWHERE, RESULT_ROW
from simtdbg.engine.core.records import Code, Core, Kind, Pause
from simtdbg.engine.core.traps import Event, Placement, Trap
from simtdbg.engine.faults import Party
from simtdbg.engine.image import Image
from simtdbg.engine.linker import Linker
from simtdbg.engine.probes import Probes
from simtdbg.ir.code import Compute, Instruction
from simtdbg.ir.probes import Probe
from simtdbg.pynative.subset import fill_bytes

READS = Kind.READ | Kind.POLL | Kind.ATOMIC | Kind.BLOCK_ATOMIC
WRITES = Kind.WRITE | Kind.ATOMIC | Kind.BLOCK_ATOMIC
_NARROW_EXPONENTS = {"to_half": 0x7C00, "to_bfloat16": 0x7F80}


def narrow_exponent(instruction: Instruction) -> int:
    """The exponent's bits in its result, if it rounds to a 16-bit float. Otherwise 0."""
    return _NARROW_EXPONENTS.get(instruction.operation.name, 0) if isinstance(instruction, Compute) else 0


class Traps:
    """Not state: traps stay as they are when a checkpoint is restored. Change one by setting its fields."""

    def __init__(self, core: Core, image: Image, linker: Linker, probes: Probes) -> None:
        self._core = core
        self._image = image
        self._linker = linker
        self._probes = probes
        self._placements: dict[int, dict[int, Placement]] = {}  # by trap, then by code address
        self.watches: dict[int, Trap] = {}
        # Set where the runtime, not an instruction, hit a watch. The run then stops after the access.
        self.hit_by_runtime = False
        self.listening = True  # to the runtime's accesses, in armed and unarmed runs alike
        # For a watch last hit by a copy, the arena address of its source.
        self.copied_from: dict[int, int] = {}
        # Every step of a debugger sets and removes traps, and the image only grows.
        self._spare_traps: list[Trap] = []
        self._spare_placements: list[Placement] = []
        self._rehearsals: dict[int, int] = {}

    def new(self, event: Event = Event.ANY) -> Trap:
        trap = self._spare_traps.pop() if self._spare_traps else self._image.record(Trap)
        fill_bytes(self._core, trap.address, 0, Trap.SIZE)
        trap.event, trap.any_launch, trap.block, trap.warp, trap.deepest = event, True, -1, -1, NOWHERE
        self._placements[trap.address] = {}
        return trap

    def place(self, trap: Trap, addresses: Iterable[int]) -> None:
        placements = self._placements[trap.address]
        rehearses = trap.event == Event.NAN
        for address in addresses:
            if address not in placements:
                code = Code.at(self._core, address)
                spare = self._spare_placements
                placement = spare.pop() if spare else self._image.record(Placement)
                placement.trap, placement.next, placement.condition = trap.address, code.traps, 0
                if rehearses:
                    placement.rehearsal = self._rehearsal(code)
                    placement.exponent = narrow_exponent(self._linker.places[address].instruction)
                placements[address] = placement
                self._linker.set_traps(address, placement.address)

    def _rehearsal(self, code: Code) -> int:
        if code.address not in self._rehearsals:
            fields = {name: getattr(code, name) for name in Code.OFFSETS}
            fields |= {"opcode": code.real_opcode, "d": -RESULT_ROW, "traps": 0}
            self._rehearsals[code.address] = self._probes.stub(fields)
        return self._rehearsals[code.address]

    def set_condition(self, trap: Trap, address: int, condition: Probe | None) -> None:
        """At one of its places. The probe gives an `int` or a `bool`; a lane in which it faults is no hit."""
        function = self._linker.places[address].function
        entry = self._probes.entry(condition, function) if condition else 0
        self._placements[trap.address][address].condition = entry

    def watch(self, start: int, size: int, kinds: int) -> Trap:
        """On an arena range, for every access that the program or the runtime makes."""
        trap = self.new(Event.ACCESS)
        self.watches[trap.address] = trap
        trap.start, trap.end, trap.kinds = start, start + size, kinds
        accesses = ((address, Code.at(self._core, address)) for address in self._linker.places)
        self.place(
            trap,
            (address for address, code in accesses if code.access & kinds or (code.access and not code.size)),
        )
        return trap

    def remove(self, trap: Trap) -> None:
        self.watches.pop(trap.address, None)
        for address, placement in self._placements.pop(trap.address).items():
            code = Code.at(self._core, address)
            if code.traps == placement.address:
                self._linker.set_traps(address, placement.next)
            else:
                before = Placement.at(self._core, code.traps)
                while before.next != placement.address:
                    before = Placement.at(self._core, before.next)
                before.next = placement.next
            self._spare_placements.append(placement)
        self._spare_traps.append(trap)

    def note_range(self, address: int, size: int, kind: Kind, site: int, party: Party, source: int) -> None:
        for trap in self.watches.values():
            applies = self.listening and (trap.any_launch or trap.launch == party.launch)
            applies = applies and trap.block in (-1, party.block)
            if applies and kind & trap.kinds and address < trap.end and address + size > trap.start:
                trap.hits += 1
                # What follows the end of a launch counts as part of the launch's last instruction.
                trap.last_time = self._core.time - (self._core.pause != Pause.SERVICE)
                trap.last_pc, trap.last_kind, trap.last_lanes = site, kind, 0
                trap.last_launch, trap.last_block, trap.last_thread = party
                self.copied_from[trap.address] = source and source + trap.start - address
                self.hit_by_runtime |= not trap.silent
