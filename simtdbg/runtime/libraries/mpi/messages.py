"""The handlers of the messages that the one rank sends to itself, and of requests.

Data moves as late as MPI allows, so a buffer that is used before the wait for it has the wrong contents.
"""

from typing import NamedTuple, NoReturn

from simtdbg.engine import FaultKind
from simtdbg.ir.values import Space
from simtdbg.runtime.c_types import Int, Pointer
from simtdbg.runtime.libraries.calls import require
from simtdbg.runtime.libraries.mpi import datatypes
from simtdbg.runtime.libraries.mpi.calls import CONSTANTS, PROC_NULL, UNDEFINED, Error, MpiCall, mpi_call
from simtdbg.runtime.libraries.mpi.transfers import hold, release, require_room, size_of, transfer
from simtdbg.runtime.state import Collective, Message, MessageBuffer, Receiving, Sending

ANY_SOURCE, ANY_TAG, NO_REQUEST = (CONSTANTS[each] for each in ("ANY_SOURCE", "ANY_TAG", "REQUEST_NULL"))
_STATUS_SIZE, _SIZE_OFFSET = 24, 16  # of an `MPI_Status`


class _Status(NamedTuple):
    source: int = ANY_SOURCE
    tag: int = ANY_TAG
    size: int = 0

    def store(self, mpi: MpiCall, pointer: int) -> None:
        if pointer:
            mpi.call.store(pointer, "3iq", self.source, self.tag, 0, self.size)


def start(mpi: MpiCall, request: Sending | Receiving | Collective) -> int:
    mpi.state.mpi_requests[handle := mpi.state.new_handle()] = request
    return handle


def hand_out(mpi: MpiCall, result: int, handle: int) -> None:
    """Gives the program the request of a non-blocking call."""
    mpi.answer(result, handle)
    match mpi.state.mpi_requests[handle]:
        case Sending(message):
            hold(mpi, handle, mpi.state.messages[message].buffer, None)
        case Receiving(buffer=buffer):
            hold(mpi, handle, None, buffer)
        case Collective(source, target):
            hold(mpi, handle, source, target)


def _is_real_peer(mpi: MpiCall, communicator: int, peer: int, tag: int, receives: bool) -> bool:
    mpi.communicator(communicator)
    require(tag >= 0 or (receives and tag == ANY_TAG), Error.MPI_ERR_TAG, f"the tag is {tag}")
    if peer != PROC_NULL and not (receives and peer == ANY_SOURCE):
        mpi.require_only_rank(peer)
    return peer != PROC_NULL


def _first_match(mpi: MpiCall, communicator: int, tag: int) -> int:
    for handle, each in mpi.state.messages.items():
        if not each.is_matched and each.communicator == communicator and tag in (each.tag, ANY_TAG):
            return handle
    return 0


def _match(mpi: MpiCall) -> None:
    requests, messages = mpi.state.mpi_requests, mpi.state.messages
    for handle, each in requests.items():
        if not isinstance(each, Receiving) or each.message:
            continue
        if found := _first_match(mpi, each.communicator, each.tag):
            requests[handle] = each._replace(message=found)
            messages[found] = messages[found]._replace(is_matched=True)


def _start_send(
    mpi: MpiCall,
    data: int,
    count: int,
    type: int,
    peer: int,
    tag: int,
    communicator: int,
    is_synchronous: int,
) -> int:
    is_real = _is_real_peer(mpi, communicator, peer, tag, receives=False)
    buffer = datatypes.buffer_of(mpi, data, count, type)
    if not is_real:
        return start(mpi, Collective())
    mpi.state.messages[message := mpi.state.new_handle()] = Message(communicator, tag, buffer)
    _match(mpi)
    return start(mpi, Sending(message, bool(is_synchronous)))


def _start_receive(
    mpi: MpiCall, data: int, count: int, type: int, peer: int, tag: int, communicator: int
) -> int:
    is_real = _is_real_peer(mpi, communicator, peer, tag, receives=True)
    buffer = datatypes.buffer_of(mpi, data, count, type)
    handle = start(mpi, Receiving(communicator, tag, buffer) if is_real else Collective())
    _match(mpi)
    return handle


def _is_ready(mpi: MpiCall, handle: int) -> bool:
    reason = "the request was never started, or is complete"
    require(handle == NO_REQUEST or handle in mpi.state.mpi_requests, Error.MPI_ERR_REQUEST, reason)
    match mpi.state.mpi_requests.get(handle):
        case Sending(message, True) if message in mpi.state.messages:
            return mpi.state.messages[message].is_matched
        case Receiving(message=message):
            return bool(message)
    return True


def _hang(mpi: MpiCall, partner: str) -> NoReturn:
    message = f"{mpi.function} waits for ever: the only rank has started no {partner} that matches"
    mpi.call.fault(FaultKind.DEADLOCK, message)


def complete(mpi: MpiCall, handle: int) -> _Status:
    state = mpi.state
    if not _is_ready(mpi, handle):
        _hang(mpi, "send" if isinstance(state.mpi_requests[handle], Receiving) else "receive")
    release(mpi, handle)
    match state.mpi_requests.pop(handle, None):
        case Sending(message) if message in state.messages:
            _keep_copy(mpi, message)
        case Receiving(communicator, _, buffer, number):
            sent = state.messages.pop(number)
            if communicator in state.communicators:
                mpi.communicator(communicator)
            require_room(sent.buffer, buffer)
            transfer(mpi, sent.buffer, buffer)
            if sent.is_copy:
                mpi.call.machine.memory.free(sent.buffer.pointer, mpi.call.site)
            return _Status(0, sent.tag, size_of(sent.buffer))
        case Collective(source, target):
            if not source:
                return _Status(PROC_NULL)
            transfer(mpi, source, target)
    return _Status()


def _keep_copy(mpi: MpiCall, handle: int) -> None:
    """Gives a send's buffer back to the program before the message has been received."""
    call, message = mpi.call, mpi.state.messages[handle]
    if not message.is_matched:
        call.system.note(
            "a send ends before its receive has started; an MPI that does not buffer it would hang"
        )
    if size := size_of(message.buffer):
        copy = MessageBuffer(call.allocate(size, Space.HOST, call.site), size, datatypes.of_bytes(1))
        transfer(mpi, message.buffer, copy)
        mpi.state.messages[handle] = message._replace(buffer=copy, is_copy=True)


@mpi_call("send")
def send(
    mpi: MpiCall,
    data: Pointer,
    count: Int,
    type: Int,
    peer: Int,
    tag: Int,
    communicator: Int,
    is_synchronous: Int,
) -> None:
    complete(mpi, _start_send(mpi, data, count, type, peer, tag, communicator, is_synchronous))


@mpi_call("start_send")
def start_send(
    mpi: MpiCall, data: Pointer, count: Int, type: Int, peer: Int, tag: Int, communicator: Int,
    is_synchronous: Int, request: Pointer,
) -> None:  # fmt: skip
    hand_out(mpi, request, _start_send(mpi, data, count, type, peer, tag, communicator, is_synchronous))


@mpi_call("receive")
def receive(
    mpi: MpiCall,
    data: Pointer,
    count: Int,
    type: Int,
    peer: Int,
    tag: Int,
    communicator: Int,
    status: Pointer,
) -> None:
    complete(mpi, _start_receive(mpi, data, count, type, peer, tag, communicator)).store(mpi, status)


@mpi_call("start_receive")
def start_receive(
    mpi: MpiCall,
    data: Pointer,
    count: Int,
    type: Int,
    peer: Int,
    tag: Int,
    communicator: Int,
    request: Pointer,
) -> None:
    hand_out(mpi, request, _start_receive(mpi, data, count, type, peer, tag, communicator))


@mpi_call("exchange")
def exchange(
    mpi: MpiCall, source: Pointer, sent: Int, sent_type: Int, receiver: Int, sent_tag: Int, data: Pointer,
    count: Int, type: Int, sender: Int, tag: Int, communicator: Int, status: Pointer,
) -> None:  # fmt: skip
    sending = _start_send(mpi, source, sent, sent_type, receiver, sent_tag, communicator, False)
    receiving = _start_receive(mpi, data, count, type, sender, tag, communicator)
    if source == data:  # what is sent must be safe first
        complete(mpi, sending)
    complete(mpi, receiving).store(mpi, status)
    if source != data:
        complete(mpi, sending)


@mpi_call("probe")
def probe(mpi: MpiCall, peer: Int, tag: Int, communicator: Int, flag: Pointer, status: Pointer) -> None:
    """Without a flag it waits."""
    found: _Status | None = _Status(PROC_NULL)
    if _is_real_peer(mpi, communicator, peer, tag, receives=True):
        message = mpi.state.messages.get(_first_match(mpi, communicator, tag))
        found = _Status(0, message.tag, size_of(message.buffer)) if message else None
    if flag:
        mpi.answer(flag, bool(found))
    if found:
        found.store(mpi, status)
    elif not flag:
        _hang(mpi, "send")


@mpi_call("count")
def get_count(mpi: MpiCall, status: Pointer, type: Int, result: Pointer) -> None:
    (size,) = mpi.ints(status + _SIZE_OFFSET, 1, "q")
    count, rest = divmod(size, datatypes.find(mpi, type).size or 1)
    mpi.answer(result, UNDEFINED if rest else count)


def _finish(mpi: MpiCall, requests: int, index: int, handle: int, status: int) -> None:
    mpi.answer(requests + 4 * index, NO_REQUEST)
    complete(mpi, handle).store(mpi, status)


@mpi_call("wait_all")
def wait_all(mpi: MpiCall, count: Int, requests: Pointer, flag: Pointer, statuses: Pointer) -> None:
    """With a flag it only tests."""
    handles = mpi.ints(requests, count)
    is_ready = all(_is_ready(mpi, each) for each in handles)
    if flag:
        mpi.answer(flag, is_ready)
    if is_ready or not flag:
        # With the receives first, no send needs a copy.
        pairs = sorted(
            enumerate(handles), key=lambda pair: isinstance(mpi.state.mpi_requests.get(pair[1]), Sending)
        )
        for index, handle in pairs:
            _finish(mpi, requests, index, handle, statuses and statuses + index * _STATUS_SIZE)


@mpi_call("wait_any")
def wait_any(
    mpi: MpiCall, count: Int, requests: Pointer, result: Pointer, flag: Pointer, status: Pointer
) -> None:
    active = [pair for pair in enumerate(mpi.ints(requests, count)) if pair[1] != NO_REQUEST]
    ready = [pair for pair in active if _is_ready(mpi, pair[1])]
    if flag:
        mpi.answer(flag, bool(ready or not active))
    else:
        ready = ready or active  # which then hangs
    mpi.answer(result, ready[0][0] if ready else UNDEFINED)
    if ready:
        _finish(mpi, requests, *ready[0], status)
    elif not active:
        _Status().store(mpi, status)
