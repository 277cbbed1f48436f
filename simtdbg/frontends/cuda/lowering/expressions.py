"""Lowers expressions of the typed tree.

There is one function for each use: `place` for a glvalue, `value` for a scalar prvalue, `fill` to build any
prvalue in memory, `test` to branch on it, and `effect` to discard it.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from simtdbg.base.errors import CompileError, UnsupportedError
from simtdbg.frontends.cuda.constexpr.interpreter import NotConstant
from simtdbg.frontends.cuda.lowering import calling_convention, statements, storage, unwinding, wide_numbers
from simtdbg.frontends.cuda.lowering.builder import S32, U64, Place, constant
from simtdbg.frontends.cuda.lowering.emitter import Emitter, ExitAction
from simtdbg.frontends.cuda.lowering.type_descriptions import Leaf, is_object, scalar_of
from simtdbg.frontends.cuda.semantics.conversions import objects
from simtdbg.frontends.cuda.semantics.model import tree
from simtdbg.frontends.cuda.semantics.model.types import BOOL, SIZE, VOID, Type, has_variable_length
from simtdbg.ir import code
from simtdbg.ir.code import Block, BranchKind
from simtdbg.ir.intrinsics import Builtin, Rule
from simtdbg.ir.operations import OPERATIONS
from simtdbg.ir.scalars import POINTER
from simtdbg.ir.values import Constant, Operand, Register

NOTHING = Constant(S32, 0)  # the value of a void expression
_HOST_INTRINSICS = (
    Builtin.ALLOCATE,
    Builtin.RELEASE,
    Builtin.ALLOCATION_SIZE,
    Builtin.COPY,
    Builtin.FILL,
    Builtin.CLOCK,
    Builtin.ROUNDING_MODE,
    Builtin.SET_ROUNDING_MODE,
)


def effect(e: Emitter, expr: tree.Expr) -> None:
    """Evaluates an expression for its side effects alone."""
    if isinstance(expr, tree.Let):
        _bind(e, expr)
        effect(e, expr.body)
    elif isinstance(expr, tree.Assign):
        _assign(e, expr)
    elif isinstance(expr, tree.Conditional):
        _choose(e, expr, partial(effect, e))
    elif expr.category is not tree.PRVALUE:
        where = place(e, expr)
        if expr.type.volatile and expr.type.scalar:
            e.load(where, expr.type.scalar)
    elif is_object(expr.type):
        in_temporary(e, expr)
    else:
        value(e, expr)


def _bind(e: Emitter, let: tree.Let) -> None:
    if let.slot is None:
        effect(e, let.value)
    elif let.value.category is not tree.PRVALUE:
        e.slots[let.slot] = place(e, let.value)
    else:
        e.slots[let.slot] = in_temporary(e, let.value) if is_object(let.value.type) else value(e, let.value)


def in_temporary(e: Emitter, expr: tree.Expr) -> Place:
    """Builds a prvalue in a new temporary, without registering a destructor for it."""
    where = e.temporary(expr.type, expr.span)
    fill(e, where, expr)
    return where


def _reject(e: Emitter, expr: tree.Expr) -> Exception:
    if isinstance(expr, tree.DeferredError):
        return CompileError(expr.message, expr.span)
    if isinstance(expr, tree.Unsupported):
        return UnsupportedError(expr.what, expr.span)
    assert isinstance(expr, tree.Slot) and e.evaluating, f"cannot lower {type(expr).__name__}"
    return NotConstant("this is not a constant expression", expr.span)


def place(e: Emitter, expr: tree.Expr) -> Place:
    """Returns the location that a glvalue names."""
    span = expr.span
    if isinstance(expr, tree.CapturedConstant) and not e.evaluating:
        where = place(e, expr.held)
    elif isinstance(expr, tree.VariableRef):
        where = storage.place_of(e, expr.variable, span)
    elif isinstance(expr, tree.Deref):
        where = pointee(e, expr.operand)
    elif isinstance(expr, tree.Member):
        whole = place(e, expr.object)
        where = whole.moved(expr.offset)
        where.bits, where.packed = expr.bits or whole.bits, whole.packed or expr.packed
    elif isinstance(expr, tree.Temporary):
        where = _materialize(e, expr)
    elif isinstance(expr, tree.String):
        where = Place(e.linker.string(expr, e.function.side), span)
    elif isinstance(expr, tree.FunctionRef):
        where = Place(calling_convention.address_of(e, expr.function, span), span)
    elif isinstance(expr, tree.Let):
        _bind(e, expr)
        return place(e, expr.body)
    elif isinstance(expr, tree.Assign):
        return _assign(e, expr)[0]
    elif isinstance(expr, tree.Conditional):
        where = Place(_choose_value(e, expr, lambda side: e.address(place(e, side)), SIZE), span)
    elif isinstance(expr, tree.Slot) and isinstance(bound := e.slots.get(expr), Place):
        where = bound.moved(0)
    elif isinstance(expr, tree.Slot) and not e.evaluating:
        where = Place(constant(POINTER, 0), span)  # unreachable: the other arm of a `?:` is a throw
    else:
        raise _reject(e, expr)
    where.span, where.volatile = span, expr.type.volatile
    return where


def pointee(e: Emitter, pointer: tree.Expr) -> Place:
    """Returns the location that a pointer points to, folding its arithmetic into the addressing mode."""
    if isinstance(pointer, tree.AddressOf):
        return place(e, pointer.operand).moved(0, pointer.span)
    if isinstance(pointer, tree.Convert) and pointer.operand.type.scalar is POINTER:
        return pointee(e, pointer.operand)
    if not isinstance(pointer, tree.Offset):
        return Place(value(e, pointer), pointer.span)
    where, index = pointee(e, pointer.pointer), value(e, pointer.index)
    index_type = scalar_of(pointer.index.type, pointer.span)
    if pointer.bound and not (isinstance(index, Constant) and index.bits < pointer.bound):
        e.check(code.CheckIndex, pointer.span, index, length=pointer.bound, index_type=index_type)
    if isinstance(index, Constant):
        distance = U64.wrap(index_type.wrap(index.bits) * pointer.scale)
        if abs(where.offset + (distance := distance - (distance >> 63 << 64))) < 1 << 30:
            return where.moved(distance, pointer.span)
    if where.scale:
        where = Place(e.address(where.moved(-where.offset)), pointer.span, where.offset, packed=where.packed)
    if pointer.scale >= 1 << 30:
        index = e.compute(
            "mul",
            U64,
            [e.convert(index, index_type, U64, where.span), constant(U64, pointer.scale)],
            where.span,
        )
        return Place(where.base, pointer.span, where.offset, index, 1, U64)
    return Place(
        where.base, pointer.span, where.offset, index, pointer.scale, index_type, packed=where.packed
    )


def _materialize(e: Emitter, expr: tree.Temporary) -> Place:
    span = expr.span
    if expr.extended and e.in_static_initializer:
        where = Place(e.linker.anonymous(expr.type, e.function.side, span), span)
        fill(e, where, expr.operand)
        return where
    local = e.local("", expr.type, span)
    where = Place(local, span)
    e.start_lifetime(local, e.extended if expr.extended else e.pending)
    fill(e, where, expr.operand)
    if cleanup := expr.cleanup:

        def end() -> None:
            e.slots[cleanup.object] = where
            effect(e, cleanup.action)

        (e.extended if expr.extended else e.pending).append(
            ExitAction(_if_reached(e, end, expr) if e.branch_depth else end)
        )
    return where


def _if_reached(e: Emitter, action: Callable[[], None], expr: tree.Expr) -> Callable[[], None]:
    """Wraps the cleanup of a temporary in one arm of a branch, so that it runs only if that arm did."""
    span, flag = expr.span, e.temporary(BOOL, expr.span)
    scalar = scalar_of(BOOL, span)
    e.store(flag, scalar, constant(scalar, 0))
    block, position = e.expression_start
    block.instructions.insert(position, e.blocks[-1].instructions.pop())
    e.store(flag, scalar, constant(scalar, 1))

    def guarded() -> None:
        made, after = Block(), Block()
        e.branch("ne", S32, [e.load(flag, scalar), NOTHING], [made, after], BranchKind.HIDDEN, span)
        e.start(made, span)
        action()
        e.start(after, span)

    return guarded


def value(e: Emitter, expr: tree.Expr) -> Operand:
    """Returns the operand that holds a scalar prvalue."""
    span, type = expr.span, expr.type
    if isinstance(expr, tree.Const):
        return NOTHING if type is VOID else constant(scalar_of(type, span), expr.value)
    if isinstance(expr, tree.Read):
        return e.load(place(e, expr.operand), scalar_of(type, span))
    if wide_numbers.is_computed(expr):
        return value(e, wide_numbers.expanded(expr, e.linker.program.library))
    if isinstance(expr, tree.Operate):
        name = f"{expr.name}_wrap" if expr.name in ("shl", "shr") and not e.on_device else expr.name
        scalar = scalar_of(expr.operands[0].type, span).in_register
        operands = [value(e, operand) for operand in expr.operands]
        if expr.name in ("shl", "shr") and e.follows_cpp:
            if not (isinstance(operands[1], Constant) and operands[1].bits < scalar.bits):
                e.require(Rule.SHIFT_COUNT, operands, span, scalar)
        return e.compute(name, scalar, operands, span)
    if isinstance(expr, tree.Convert):
        operand, source = value(e, expr.operand), scalar_of(expr.operand.type, span)
        if type is BOOL:
            return e.compute("ne", source.in_register, [operand, constant(source, 0)], span)
        return e.convert(operand, source, scalar_of(type, span), span)
    if isinstance(expr, tree.AddressOf | tree.Offset):
        return e.address(pointee(e, expr))
    if isinstance(expr, tree.Call):
        return next(iter(calling_convention.call(e, expr, None)), NOTHING)
    if isinstance(expr, tree.Slot) and not isinstance(bound := e.slots.get(expr), Place | None):
        return bound
    if isinstance(expr, tree.Let):
        _bind(e, expr)
        return value(e, expr.body)
    if isinstance(expr, tree.Assign):
        return _assign(e, expr)[1]
    if isinstance(expr, tree.Conditional):
        if type is not VOID:
            return _choose_value(e, expr, partial(value, e), type)
        _choose(e, expr, partial(effect, e))
        return NOTHING
    return _rarer_value(e, expr)


def _rarer_value(e: Emitter, expr: tree.Expr) -> Operand:
    span, type = expr.span, expr.type
    if isinstance(expr, tree.Intrinsic):
        if not e.on_device and not e.evaluating and expr.builtin not in _HOST_INTRINSICS:
            raise CompileError(
                f"'{expr.device_name or expr.builtin.spelling}' exists only in device code", span
            )
        return next(iter(e.intrinsic(expr.builtin, [value(e, one) for one in expr.operands], span)), NOTHING)
    if isinstance(expr, tree.Atomic):
        return next(iter(_atomic(e, expr)), NOTHING)
    if isinstance(expr, tree.InMode):
        outer, e.mode = e.mode, (e.mode | expr.added) & ~expr.removed
        result = value(e, expr.operand)
        e.mode = outer
        return result
    if isinstance(expr, tree.RuntimeCall):
        operands = [
            e.retype(value(e, one), scalar_of(one.type, span).in_register, span) for one in expr.operands
        ]
        results = [] if type is VOID else [scalar_of(type, span).in_register]
        return next(iter(e.emit(code.RuntimeCall, span, operands, results, name=expr.name).results), NOTHING)
    if isinstance(expr, tree.Bitcast):
        return e.retype(value(e, expr.operand), scalar_of(type, span), span)
    if isinstance(expr, tree.Lowered):
        return expr.operand
    if isinstance(expr, tree.OnDevice):
        return constant(S32, e.on_device)
    if isinstance(expr, tree.TableAddress):
        return e.address(e.linker.tables.virtual_table(expr.record, expr.table, e.function.side, span))
    if isinstance(expr, tree.TypeInfo):
        return e.linker.tables.type_info(expr.described, e.function.side, span)
    if isinstance(expr, tree.StatementExpr):
        with e.block():
            statements.lower_all(e, expr.statements)
            return value(e, expr.result)
    if isinstance(expr, tree.Initialize):
        fill(e, place(e, expr.target), expr.value)
    elif isinstance(expr, tree.Fence):
        e.emit(code.Fence, span, order=expr.order, memory_scope=expr.memory_scope)
    elif isinstance(expr, tree.AsyncCopy):
        e.emit(code.AsyncCopy, span, [value(e, one) for one in expr.operands], size=expr.size)
    elif isinstance(expr, tree.Assembly):
        _assembly(e, expr)
    elif isinstance(expr, tree.Require):
        e.require(expr.rule, [value(e, one) for one in expr.operands], span)
    elif isinstance(expr, tree.Repeat):
        _repeat(e, expr)
    elif isinstance(expr, tree.Guarded):
        with unwinding.building(e):
            unwinding.undo_on_throw(e, expr.undo)
            effect(e, expr.operand)
    elif isinstance(expr, tree.Throw):
        unwinding.throw(e, expr)
    elif isinstance(expr, tree.Slot) and not e.evaluating:
        return constant(scalar_of(type, span), 0)  # unreachable: the other arm of a `?:` is a throw
    else:
        raise _reject(e, expr)
    return NOTHING


def _assembly(e: Emitter, expr: tree.Assembly) -> None:
    from simtdbg.frontends.ptx.inline import AsmOperand, Site  # most programs never need it

    inputs = [value(e, each) if each else None for each in expr.inputs]
    exit = e.exit if e.function.arguments else None
    site = Site(e.function, e.blocks, expr.span, e.scope, e.mark, exit)
    outputs = e.linker.assembler.lower(expr.text, list(map(AsmOperand, expr.constraints, inputs)), site)
    e.mark = None
    e.slots |= zip(expr.outputs, outputs, strict=True)
    for store in expr.stores:
        effect(e, store)


def _atomic(e: Emitter, expr: tree.Atomic) -> list[Register]:
    """Emits one atomic access, however many scalars its type has, and returns what it read."""
    pointer, *given = expr.operands
    leaves = e.describer.leaves(given[0].type if given else expr.type)
    assert leaves, "an atomic access moves a scalar or a vector"
    where, scalar = pointee(e, pointer), leaves[0].scalar
    values = [part for one in given for part in components(e, one, leaves)]
    ordering = {"order": expr.order, "memory_scope": expr.memory_scope}
    if expr.name == "load":
        return e.access(code.Load, where, scalar, (), len(leaves), **ordering).results
    if expr.name == "store":
        return e.access(code.Store, where, scalar, values, 0, **ordering).results
    return e.access(code.Atomic, where, scalar, values, len(leaves), name=expr.name, **ordering).results


def fill(e: Emitter, target: Place, expr: tree.Expr) -> None:
    """Initialises a place from a prvalue."""
    if not is_object(expr.type):
        stored = _stored_value(e, expr, target.bits is not None)
        if expr.type is not VOID:
            e.store(target, scalar_of(expr.type, expr.span), stored)
    elif isinstance(expr, tree.Read):
        e.copy(target, place(e, expr.operand), expr.type)
    elif isinstance(expr, tree.Call):
        calling_convention.call(e, expr, target)
    elif isinstance(expr, tree.Atomic):
        e.store_leaves(target, expr.type, e.describer.leaves(expr.type) or [], _atomic(e, expr))
    elif isinstance(expr, tree.Aggregate):
        _fill_parts(e, target, expr)
    elif isinstance(expr, tree.Let):
        _bind(e, expr)
        fill(e, target, expr.body)
    elif isinstance(expr, tree.Conditional):
        _choose(e, expr, partial(fill, e, target))
    elif isinstance(expr, tree.StatementExpr):
        with e.block():
            statements.lower_all(e, expr.statements)
            fill(e, target, expr.result)
    elif wide_numbers.is_computed(expr):
        fill(e, target, wide_numbers.expanded(expr, e.linker.program.library))
    elif isinstance(expr, tree.Assign):
        assigned = _assign_object(e, expr)
        if expr.postfix and expr.old:
            fill(e, target, expr.old)
        else:
            e.copy(target, assigned, expr.type)
    elif isinstance(expr, tree.Slot) and isinstance(bound := e.slots.get(expr), Place):
        e.copy(target, bound, expr.type)
    elif not isinstance(expr, tree.Slot) or e.evaluating:
        raise _reject(e, expr)


def _stored_value(e: Emitter, expr: tree.Expr, in_bit_field: bool) -> Operand:
    """Returns a scalar that is about to be stored. Copying one bit-field to another is no use of it."""
    if in_bit_field and isinstance(expr, tree.Read):
        return e.load(place(e, expr.operand), scalar_of(expr.type, expr.span), only_copied=True)
    return value(e, expr)


def _fill_parts(e: Emitter, target: Place, expr: tree.Aggregate) -> None:
    if expr.this:
        e.slots[expr.this] = target
    if expr.zeroed:
        size = value(e, objects.size_of(expr.type, expr.span)) if has_variable_length(expr.type) else None
        e.zero(target, expr.type, size)
    with unwinding.building(e):
        for part in expr.parts:
            where = target.moved(part.offset)
            where.bits, where.packed = part.bits, target.packed or part.packed
            fill(e, where, part.value)
            if is_object(part.value.type) and part is not expr.parts[-1]:
                unwinding.undo_on_throw(e, partial(_destruction, e, where, part.value.type))


def _destruction(e: Emitter, where: Place, type: Type) -> tree.Expr | None:
    made = tree.Slot(type, where.span, category=tree.LVALUE)
    e.slots[made] = where
    return objects.destroy(made)


def components(e: Emitter, expr: tree.Expr, leaves: list[Leaf]) -> list[Operand]:
    """Returns a prvalue as the scalars that make it up."""
    if not is_object(expr.type):
        return [value(e, expr)]
    if isinstance(expr, tree.Read):
        return e.load_leaves(place(e, expr.operand), expr.type, leaves)
    if (
        isinstance(expr, tree.Call)
        and not expr.constructs
        and e.describer.in_registers(expr.type) is not None
    ):
        return calling_convention.call(e, expr, None)
    return e.load_leaves(in_temporary(e, expr), expr.type, leaves)


def _assign(e: Emitter, expr: tree.Assign) -> tuple[Place, Operand]:
    """Emits an assignment, and returns its target and its value."""
    type, span = expr.target.type, expr.span
    if is_object(type):
        return _assign_object(e, expr), NOTHING
    scalar, old = scalar_of(type, span), None
    if expr.old:
        target = place(e, expr.target)
        old = e.slots[expr.old] = e.load(target, scalar)
        new = value(e, expr.value)
    else:
        new = _stored_value(e, expr.value, isinstance(expr.target, tree.Member) and bool(expr.target.bits))
        target = place(e, expr.target)
    e.store(target, scalar, new)
    if expr.postfix and old:
        return target, old
    return target, e.load(target, scalar) if target.bits and expr.category is tree.PRVALUE else new


def _assign_object(e: Emitter, expr: tree.Assign) -> Place:
    type, leaves = expr.value.type, e.describer.leaves(expr.value.type)
    if expr.old:
        target = place(e, expr.target)
        e.copy(old := e.temporary(type, expr.span), target, type)
        e.slots[expr.old] = old
        fill(e, target, expr.value)
        return target
    if leaves is not None:
        values = components(e, expr.value, leaves)
        e.store_leaves(target := place(e, expr.target), type, leaves, values)
        return target
    source = (
        place(e, expr.value.operand) if isinstance(expr.value, tree.Read) else in_temporary(e, expr.value)
    )
    e.copy(target := place(e, expr.target), source, type)
    return target


def test(
    e: Emitter, condition: tree.Expr, targets: list[Block], kind: BranchKind, is_full: bool = False
) -> bool | None:
    """Branches on a condition and returns None.

    For a constant condition, emits no branch and returns its value.
    """
    span = condition.span
    while wide_numbers.is_computed(condition):
        condition = wide_numbers.expanded(condition, e.linker.program.library)
    if isinstance(condition, tree.Operate) and _is_plain_comparison(e, condition):
        name, compared = condition.name, condition.operands
    else:
        inner = condition.operand if isinstance(condition, tree.Convert) else condition
        name, compared = "ne", [inner, tree.Const(inner.type, span, 0)]
    scalar = scalar_of(compared[0].type, span).in_register
    if is_full:
        with e.full_expression():
            operands = [value(e, one) for one in compared]
    else:
        operands = [value(e, one) for one in compared]
    if all(isinstance(operand, Constant) for operand in operands):
        return e.compute(name, scalar, operands, span) != NOTHING
    e.branch(name, scalar, operands, targets, kind, span)
    return None


def _is_plain_comparison(e: Emitter, expr: tree.Operate) -> bool:
    """Tells whether a branch can make this comparison itself, which it does without any mode."""
    operation = OPERATIONS[expr.name, scalar_of(expr.operands[0].type, expr.span).in_register]
    return operation.compares and not e.mode & operation.modes


def _choose(e: Emitter, expr: tree.Conditional, lower: Callable[[tree.Expr], object]) -> None:
    targets = [Block(), Block()]
    known = test(e, expr.condition, targets, BranchKind.HIDDEN if expr.hidden else BranchKind.SELECT)
    if known is None:
        _lower_arms(e, expr, targets, lower)
    else:
        lower(expr.yes if known else expr.no)


def _lower_arms(
    e: Emitter, expr: tree.Conditional, targets: list[Block], lower: Callable[[tree.Expr], object]
) -> None:
    after = Block()
    e.branch_depth += 1
    for block, side in zip(targets, (expr.yes, expr.no), strict=True):
        e.start(block, expr.span)
        lower(side)
        e.jump(after, expr.span)
    e.branch_depth -= 1
    e.start(after, expr.span)


def _choose_value(
    e: Emitter, expr: tree.Conditional, lower: Callable[[tree.Expr], Operand], type: Type
) -> Operand:
    targets = [Block(), Block()]
    known = test(e, expr.condition, targets, BranchKind.HIDDEN if expr.hidden else BranchKind.SELECT)
    if known is not None:
        return lower(expr.yes if known else expr.no)
    result, scalar = e.temporary(type, expr.span), scalar_of(type, expr.span)
    _lower_arms(e, expr, targets, lambda side: e.store(result, scalar, lower(side)))
    return e.load(result, scalar)


def _repeat(e: Emitter, expr: tree.Repeat) -> None:
    span, count = expr.span, value(e, expr.count)
    counter, head, body, after = e.temporary(SIZE, span), Block(), Block(), Block()
    e.store(counter, U64, constant(U64, 0))
    e.start(head, span)
    index = e.slots[expr.index] = e.load(counter, U64)
    e.branch("lt", U64, [index, count], [body, after], BranchKind.HIDDEN, span)
    e.start(body, span)
    with e.full_expression():
        effect(e, expr.body)
    e.store(counter, U64, e.compute("add", U64, [index, constant(U64, 1)], span))
    e.jump(head, span)
    e.start(after, span)
