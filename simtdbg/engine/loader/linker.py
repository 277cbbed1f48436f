"""Gives functions and variables their places in a machine, and maps those places back to the IR.

Compiling gives code and ids, which are kept whatever checkpoint is restored. Loading gives variables their
memory, which is machine state: a replay that passes a load must load again.
"""

import hashlib
from collections.abc import Iterable, Sequence
from contextlib import suppress
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

from simtdbg.base.errors import UnsupportedError
from simtdbg.devices.occupancy import round_up
from simtdbg.engine.backend.entries import Backend
from simtdbg.engine.backend.state_owners import Saved, digest_of
from simtdbg.engine.core.execute.opcodes import COMPILED, TRAPPED
from simtdbg.engine.core.memory.pointers import (
    ON_DEVICE,
    ON_HOST,
    READING,
    allocation_of,
    allocation_with,
    copy_stride,
    id_of,
    pointer_to,
)
from simtdbg.engine.core.state.dirty_pages import mark_dirty
from simtdbg.engine.core.state.layout import FRAME_ALIGNMENT, LOCAL, LOCAL_BIAS, LOCAL_ID_SHIFT, PAGE
from simtdbg.engine.core.state.records import Allocation, Code, FunctionDescriptor, Permission
from simtdbg.engine.core.state.registers import row_bytes
from simtdbg.engine.core.state.target import HOST_TARGET, Target
from simtdbg.engine.loader.alias_roots import AliasChecks
from simtdbg.engine.loader.assembler import Assembler, CheckAnalyses
from simtdbg.engine.loader.data_flow import DataFlow
from simtdbg.engine.loader.image import Image
from simtdbg.engine.loader.loaded_function import LoadedFunction
from simtdbg.engine.loader.statics import (
    DebuggerStatics,
    copies_of,
    gaps_of,
    initialise,
    mark_loaded,
    take_memory,
)
from simtdbg.ir.analysis.liveness import assign_rows
from simtdbg.ir.code import Call, Function, Instruction, Intrinsic, Side, reachable, releases
from simtdbg.ir.intrinsics import Builtin
from simtdbg.ir.pointers import FIRST_DYNAMIC_ID, FIRST_STATIC_ID, MAX_STATICS, SHARED_IDS
from simtdbg.ir.scalars import Scalar
from simtdbg.ir.values import Local, Register, Space, Static, Storage, Symbol

IDS_PER_PAGE = PAGE // Allocation.SIZE
CALL_COST = 32  # the bytes that a call counts against the stack limit, besides its locals
PERMISSIONS = {
    Space.HOST: ON_HOST,
    Space.PINNED: ON_HOST | ON_DEVICE,
    Space.MANAGED: ON_HOST | ON_DEVICE,
    Space.GLOBAL: ON_DEVICE,
    Space.CONSTANT: Permission.DEVICE_READ,
    Space.PARAMETER: Permission.DEVICE_READ,
    Space.SHARED: ON_DEVICE,
    Space.LOCAL: ON_DEVICE,
    Space.STACK: ON_HOST,
    Space.CODE: Permission(0),
}


class Place(NamedTuple):
    """The IR instruction at a code address, and its function."""

    function: Function
    instruction: Instruction


class Linker:
    """Compiles IR for one machine and loads it, on demand. As a state owner, it knows what is loaded."""

    def __init__(self, image: Image, backend: Backend, device: Target) -> None:
        self._image = image
        self._worker = image.worker
        self._backend = backend
        self._device = device
        self.functions: dict[Function, LoadedFunction] = {}
        self.program_functions: list[Function] = []  # those that not only a debugger has mentioned
        self.places: dict[int, Place] = {}
        self.objects: dict[int, Storage | Function] = {}  # by allocation id
        self.shared_slots: dict[Static, int] = {}  # places in a kernel's layout; dynamic arrays have 0
        self.roots: dict[int, Storage] = {}  # what each of the alias checker's `Root` records stands for
        self.has_fence = self.sets_rounding = False
        self.traps_changed = False  # until compiled code has been told
        self.code_key = b""  # a hash of the program's bytecode, and of the sources that it came from
        self._pointers: dict[Static | Symbol, int] = {}
        self._address_taken: list[Function] = []
        self._signatures: dict[tuple[object, ...], int] = {}
        self._next_local = 1
        self._next_shared, self._next_static = FIRST_STATIC_ID, FIRST_STATIC_ID + SHARED_IDS
        self._worker.config.first_variable = FIRST_DYNAMIC_ID
        self._loaded: frozenset[Function | Static] = frozenset()
        self._scanned: set[Function | Static] = set()
        self.debugger_statics = DebuggerStatics(self._worker, backend)
        self._observing = False

    def loaded(self, function: Function) -> LoadedFunction:
        return self.functions[function]

    def pointer_to(self, target: Static | Symbol) -> int:
        return self._pointers[target]

    def descriptor_at(self, pointer: int) -> FunctionDescriptor:
        """Returns the descriptor of the function that a valid function pointer points to."""
        return FunctionDescriptor.at(self._worker, allocation_of(self._worker, pointer).data)

    def next_address(self, address: int) -> int:
        """Returns the address of the instruction that is laid out after this one."""
        return address + Code.SIZE

    def is_linked(self, item: Static | Symbol) -> bool:
        return item in self._pointers

    def signature(self, parameters: Sequence[Scalar], results: Sequence[Scalar]) -> int:
        """Returns a number that is equal for functions whose parameters and results have the same widths."""
        key = (*(each.size == 8 for each in parameters), None, *(each.size == 8 for each in results))
        return self._signatures.setdefault(key, len(self._signatures))

    @property
    def variables(self) -> list[Static]:
        """The program's static variables that are loaded now."""
        return [each for each in self.objects.values() if isinstance(each, Static) and each in self._loaded]

    @property
    def has_managed(self) -> bool:
        """Whether the program has a `__managed__` variable."""
        return any(each.space is Space.MANAGED for each in self.variables)

    def link(self, root: Function | Static) -> None:
        """Compiles and loads a function or a variable, and all that it refers to."""
        if root in self._loaded:
            return
        items = [item for item in reachable(root) if item not in self._loaded]
        self._compile(items, for_debugger=False)
        for item in items:
            if isinstance(item, Static) and id_of(self._pointers[item]) >= self._worker.config.first_variable:
                self._load(item)
        self._loaded = self._loaded.union(items)

    def link_for_debugger(self, root: Function | Static) -> None:
        """Makes what a debugger mentions usable at every moment of the run, and changes no machine state."""
        self._compile(reachable(root), for_debugger=True)

    def save(self) -> Saved:
        return Saved(self._loaded)

    def restore(self, value: frozenset[Function | Static]) -> None:
        self._loaded = value

    def digest(self) -> str:
        return digest_of({self._pointers[item] for item in self._loaded})

    def _compile(self, items: Sequence[Function | Static], for_debugger: bool) -> None:
        start = self._image.top
        new = [item for item in items if item not in self._pointers]
        functions = [item for item in new if isinstance(item, Function)]
        for item in new:
            if isinstance(item, Function):
                self._place_function(item)
            else:
                self._place_static(item, for_debugger)
        for item in new if for_debugger else ():
            if isinstance(item, Static) and item.space is not Space.SHARED:
                data = allocation_of(self._worker, self._pointers[item]).data
                self._initialise(item, data)
                self.debugger_statics.add(item, data)
        for item in () if for_debugger else items:
            self._scan(item)
        may_recurse = self._may_recurse([each for each in functions if each.side is Side.DEVICE])
        analyses = None
        if self._worker.config.checks:
            analyses = CheckAnalyses(DataFlow(functions), AliasChecks(self._image, functions, self.roots))
        for function in functions:
            loaded = self.functions[function]
            if function.side is Side.HOST or (function in may_recurse and function in self.callees(function)):
                loaded.descriptor.cost = loaded.descriptor.stack_bytes + CALL_COST
            Assembler(self._image, self, loaded).assemble(analyses)
            self.places |= {address: Place(function, each) for each, address in loaded.addresses.items()}
        if functions and not for_debugger:
            self._extend_key(functions, start)
        if self._observing:
            self.observe_device_code()

    def _extend_key(self, functions: list[Function], start: int) -> None:
        files = dict.fromkeys(each.span.file for each in functions if not each.library)
        key = hashlib.sha256(
            self.code_key + repr((start, self._device, [each.text for each in files])).encode()
        )
        key.update(
            repr([(number, getattr(each, "space", 0)) for number, each in self.objects.items()]).encode()
        )
        key.update(self._worker.buffer[start : self._image.top])
        self.code_key = key.digest()

    def callees(self, root: Function) -> list[Function]:
        """Returns all that a function may call, at any depth.

        A pointer may lead to any function whose address is taken.
        """
        found: dict[Function, None] = {}
        pending = [root]
        while pending:
            fresh = [each for each in self._direct_callees(pending.pop()) if each not in found]
            found |= dict.fromkeys(fresh)
            pending += fresh
        return list(found)

    def _direct_callees(self, function: Function) -> dict[Function, None]:
        calls = (each for each in function.instructions() if isinstance(each, Call))
        return dict.fromkeys(
            each for call in calls for each in self._targets(call) if each.side is function.side
        )

    def _may_recurse(self, functions: list[Function]) -> set[Function]:
        """Returns the functions that lead to a cycle of calls, which spares searching from the others."""
        calls, waiting = {}, list(functions)
        for function in waiting:
            if function not in calls:
                calls[function] = self._direct_callees(function)
                waiting += calls[function]
        sorter = TopologicalSorter(calls)
        with suppress(CycleError):
            sorter.prepare()
        while ready := sorter.get_ready():
            sorter.done(*ready)
            for function in ready:
                del calls[function]
        return set(calls)

    def observe_device_code(self) -> None:
        """Makes the interpreter show every device instruction to the probes."""
        self._observing = True
        for address, place in self.places.items():
            if place.function.side is Side.DEVICE:
                self.refresh_opcode(address)

    def refresh_opcode(self, address: int) -> None:
        """Sets an instruction's opcode after a change in whether it is compiled, trapped or counted."""
        code = Code.at(self._worker, address)
        on_device = self.places[address].function.side is Side.DEVICE
        trapped = code.traps or code.checks or (self._observing and on_device)
        code.opcode = COMPILED if code.safepoints else TRAPPED if trapped else code.real_opcode

    def set_traps(self, address: int, first: int) -> None:
        """Gives an instruction a new list of trap sites."""
        code = Code.at(self._worker, address)
        self.traps_changed = True
        code.traps = first
        self.refresh_opcode(address)

    def _targets(self, call: Call) -> Iterable[Function]:
        """Returns the functions that a call may go to."""
        callee = call.operands[0]
        if isinstance(callee, Function):
            return [callee]
        wanted = self.signature(
            [each.type for each in call.operands[1:]], [each.type for each in call.results]
        )
        return [each for each in self._address_taken if self.functions[each].descriptor.signature == wanted]

    def _scan(self, item: Function | Static) -> None:
        """Notes which functions a part of the program takes the address of, and what its
        instructions need.
        """
        if item in self._scanned:
            return
        self._scanned.add(item)
        if isinstance(item, Static):
            targets = (relocation.target for relocation in item.relocations)
            self._address_taken += [each for each in targets if isinstance(each, Function)]
            return
        self.program_functions.append(item)
        for instruction in item.instructions():
            mentioned = instruction.operands[isinstance(instruction, Call) :]
            self._address_taken += [
                each for each in mentioned if isinstance(each, Function) and not each.arguments
            ]
            self.has_fence |= releases(instruction)
            self.sets_rounding |= (
                isinstance(instruction, Intrinsic) and instruction.builtin is Builtin.SET_ROUNDING_MODE
            )

    def _describe(self, number: int, owner: Storage | Function, space: Space, data: int, size: int) -> None:
        """Fills in the allocation record with this id."""
        allocation = allocation_with(self._worker, number)
        allocation.space, allocation.data, allocation.size = space, data, size
        read_only = isinstance(owner, Static) and owner.read_only
        allocation.permissions = PERMISSIONS[space] & READING if read_only else PERMISSIONS[space]

    def _name(self, owner: Static | Function, is_state: bool) -> int:
        """Gives a function or a static variable an id, and returns it.

        Records that are state are taken from the top of the range, so they share no page with the others.
        """
        config, is_shared = self._worker.config, isinstance(owner, Static) and owner.space is Space.SHARED
        if self._next_static // IDS_PER_PAGE >= (config.first_variable - 1) // IDS_PER_PAGE:
            raise UnsupportedError(
                f"more than {MAX_STATICS:,} functions, static variables and strings", owner.span
            )
        if is_state:
            number = config.first_variable = config.first_variable - 1
        elif is_shared and self._next_shared < FIRST_STATIC_ID + SHARED_IDS:
            number, self._next_shared = self._next_shared, self._next_shared + 1
        else:
            number, self._next_static = self._next_static, self._next_static + 1
        self.objects[number], self._pointers[owner] = owner, pointer_to(number)
        return number

    def _place_static(self, static: Static, for_debugger: bool) -> None:
        size = static.data_type.size
        if static.space is Space.SHARED:
            self.shared_slots[static] = 0 if static.dynamic else len(self.shared_slots) + 1
            alias = next(each for each in self.shared_slots if each.dynamic) if static.dynamic else static
            if alias is static:
                self._describe(
                    self._name(static, False), static, static.space, self.shared_slots[static], size
                )
            self._pointers[static] = self._pointers[alias]
        elif for_debugger:
            self._describe(
                self._name(static, False), static, static.space, self._image.reserve(size, 16), size
            )
        else:
            self._name(static, True)

    def _load(self, static: Static) -> None:
        copies = copies_of(static, self._worker.config.gpus)
        number, data = id_of(self._pointers[static]), take_memory(self._backend, static, copies)
        self._describe(number, static, static.space, data, static.data_type.size)
        allocation = allocation_with(self._worker, number)
        allocation.link = static.space is Space.HOST and static.span.file.library
        if gaps_of(static):
            allocation.permissions = Permission.SPARSE
        if copies > 1:
            allocation.permissions |= Permission.REPLICATED
        mark_dirty(self._worker, allocation.address)
        for start in (data + copy * copy_stride(static.data_type.size) for copy in range(copies)):
            self._initialise(static, start)
            mark_loaded(self._worker, static, start)

    def _initialise(self, static: Static, data: int) -> None:
        pointers = [self._pointers[relocation.target] for relocation in static.relocations]
        initialise(self._worker, self._backend, static, data, pointers)

    def _place_function(self, function: Function) -> None:
        """Lays out a function's frame: a row for each register, and stack for each local in memory."""
        target = HOST_TARGET if function.side is Side.HOST else self._device
        width = target.width
        rows: dict[Register | Local, int] = {
            register: (row + 1) * row_bytes(width) for register, row in assign_rows(function).items()
        }
        frame_bytes = max(rows.values(), default=0) + row_bytes(width)
        stack_bytes = 0
        table = []
        for local in function.locals:
            if local.pieces is None:
                stack_bytes = round_up(stack_bytes, min(max(local.alignment, 4), FRAME_ALIGNMENT))
                rows[local] = frame_bytes
                table += [frame_bytes, self._place_local(local, function.side, stack_bytes)]
                frame_bytes += row_bytes(width)
                stack_bytes += local.data_type.size
        descriptor = self._image.record(FunctionDescriptor)
        descriptor.signature = self.signature([each.type for each in function.parameters], function.results)
        descriptor.on_device = function.side is Side.DEVICE
        descriptor.frame_bytes, descriptor.stack_bytes = frame_bytes, round_up(stack_bytes, FRAME_ALIGNMENT)
        descriptor.local_count, descriptor.local_table = len(table) // 2, self._image.table(table)
        self._describe(self._name(function, False), function, Space.CODE, descriptor.address, 0)
        pointer = self._pointers[function]
        self.functions[function] = LoadedFunction(function, descriptor, pointer, target, rows)

    def _place_local(self, local: Local, side: Side, offset: int) -> int:
        """Gives a local its id, and returns its pointer in a frame at the bottom of the stack."""
        number = self._next_local
        if number == FIRST_STATIC_ID:
            raise UnsupportedError(f"more than {number - 1:,} local arrays and objects in memory", local.span)
        self._next_local += 1
        self.objects[number] = local
        self._describe(
            number, local, Space.STACK if side is Side.HOST else Space.LOCAL, offset, local.data_type.size
        )
        return LOCAL | (number << LOCAL_ID_SHIFT) | LOCAL_BIAS
