"""The handlers behind the C library's `FILE` streams."""

import errno
import os
import re
import struct
from functools import partial

from simtdbg.engine import Answer, FaultKind
from simtdbg.runtime.c_types import Handle, Int, Long, Pointer, Size
from simtdbg.runtime.calls import Call, Context, runtime_call
from simtdbg.runtime.libc.scanning import Reader
from simtdbg.runtime.state import STDIN, OpenFile
from simtdbg.runtime.system.system import FILE_LIMIT, STANDARD_PATHS

OPEN_FILE_LIMIT = 1024
_ENTRY = struct.Struct("QqHB256s5x")  # a `dirent`


def open_file(call: Call, handle: int) -> OpenFile:
    """Returns the stream that a `FILE *` stands for. A bad pointer is a fault."""
    if handle not in call.state.files:
        if 0 < handle <= call.state.handles:
            call.fault(FaultKind.USE_AFTER_FREE, "this FILE has been closed")
        what = "does not come from fopen" if handle else "is null; did fopen fail?"
        call.fault(FaultKind.OUT_OF_BOUNDS, f"the FILE pointer {what}")
    return call.state.files[handle]


def write(context: Context, file: OpenFile, data: bytes) -> bool:
    if not file.writable:
        file.failed = True
        return False
    if isinstance(file.path, int):
        context.system.print(file.path, data)
    else:
        if file.appends:
            file.move_to(context.system.size(file.path))
        context.system.write(file.path, file.position, data)
    file.move_to(file.position + len(data))
    return True


def reader_of(call: Call, handle: int, wanted: int = 0) -> Reader:
    file = open_file(call, handle)

    def more() -> bytes:
        file.failed |= not file.readable
        if file.at_end or not file.readable:
            return b""
        return call.system.read(file.path, file.start + len(file.buffer), wanted)

    return Reader(file, more)


def lend_input(call: Call, handle: int) -> None:
    """Lets the core read on in a stream's buffer."""
    file = call.state.files[handle]
    if not file.writable and not file.at_end and file.index < len(file.buffer):
        call.machine.calls.lend_input(handle, file.buffer, file.index, partial(setattr, file, "index"))


def _path(call: Call, pointer: int) -> str:
    return os.fsdecode(call.memory.string(pointer))


def _outcome(call: Call, number: int, error: int) -> int:
    """Returns 0, or else sets the program's `errno` to `number` and returns -1."""
    if number:
        call.store(error, "i", number)
    return -1 if number else 0


@runtime_call("fopen")
def fopen(call: Call, name: Pointer, mode_text: Pointer, reused: Handle, error: Pointer) -> int:
    if reused and not name:
        return reused  # only the mode would change, as between text and binary
    path, mode = _path(call, name) if name else "", call.memory.string(mode_text).decode("latin-1")
    kind, both = mode[:1], "+" in mode
    file = OpenFile(STANDARD_PATHS.get(path, path), both or kind == "r", both or kind != "r", kind == "a")
    if kind not in ("r", "w", "a"):
        number = errno.EINVAL
    elif len(call.state.files) >= OPEN_FILE_LIMIT:
        number = errno.EMFILE
    elif isinstance(file.path, int):
        number = 0 if (file.path == STDIN) == (kind == "r") and not both else errno.EACCES
    else:
        access = (os.R_OK if file.readable else 0) | (os.W_OK if file.writable else 0)
        number, file.path = call.system.open(path, "x" if kind == "w" and "x" in mode else kind, access)
        if not number and file.appends and not both:
            file.move_to(call.system.size(file.path))
    if _outcome(call, number, error):
        return 0
    handle = reused or call.state.new_handle()
    call.state.files[handle] = file
    call.machine.calls.empty()
    return handle


@runtime_call("fclose")
def fclose(call: Call, handle: Handle) -> None:
    open_file(call, handle)
    del call.state.files[handle]
    call.machine.calls.empty()


@runtime_call("fwrite")
def fwrite(call: Call, handle: Handle, source: Pointer, size: Size) -> int:
    file = open_file(call, handle)
    # Saving a struct with its padding to a file is a copy; on the console, bytes are output.
    data = call.memory.read(source, size, isinstance(file.path, int)) if size else b""
    return size if write(call, file, data) else 0


@runtime_call("fread")
def fread(call: Call, handle: Handle, target: Pointer, size: Size) -> int:
    reader, done = reader_of(call, handle, size), 0
    file = reader.file
    while done < size and not reader.exhausted():
        data = file.buffer[file.index : file.index + size - done]
        call.memory.write(target + done, data)
        file.index += len(data)
        done += len(data)
    return done


@runtime_call("read_until")
def read_until(call: Call, handle: Handle, target: Pointer, most: Size, delimiter: Int) -> int:
    reader = reader_of(call, handle)
    if not most:
        return 0
    end = re.escape(bytes([delimiter & 255]))
    line = reader.take(re.compile(b"[^%s]*" % end), most)
    if len(line) < most:
        line += b"" if reader.exhausted() else reader.take(re.compile(end), 1)
    if line:
        call.memory.write(target, line)
    call.machine.calls.add(Answer.READ_LINE, slice(1))
    lend_input(call, handle)
    return len(line)


@runtime_call("look_ahead")
def look_ahead(call: Call, handle: Handle, target: Pointer, room: Size) -> int:
    """Copies what comes next in a stream, and leaves it unread."""
    reader = reader_of(call, handle)
    file = reader.file
    data = b"" if reader.exhausted() else file.buffer[file.index : file.index + room]
    call.memory.write(target, data)
    return len(data)


@runtime_call("consume")
def consume(call: Call, handle: Handle, count: Size) -> None:
    open_file(call, handle).index += count


@runtime_call("ungetc")
def ungetc(call: Call, handle: Handle, character: Int) -> int:
    file, byte = open_file(call, handle), character & 255
    file.buffer, file.start, file.index = bytes([byte]) + file.buffer[file.index :], file.position - 1, 0
    file.at_end = False
    return byte


@runtime_call("fseek")
def fseek(call: Call, handle: Handle, offset: Long, origin: Int, error: Pointer) -> int:
    file = open_file(call, handle)
    if isinstance(file.path, int):
        return _outcome(call, errno.ESPIPE, error)
    if origin == os.SEEK_END:
        offset += call.system.size(file.path)
    elif origin == os.SEEK_CUR:
        offset += file.position
    if not 0 <= offset <= FILE_LIMIT << 10 or origin not in (os.SEEK_SET, os.SEEK_CUR, os.SEEK_END):
        return _outcome(call, errno.EINVAL, error)
    if 0 <= offset - file.start < len(file.buffer) and not file.writable:
        file.index = offset - file.start
    else:
        file.move_to(offset)
    file.at_end = False
    return 0


@runtime_call("ftell")
def ftell(call: Call, handle: Handle) -> int:
    return open_file(call, handle).position


@runtime_call("feof")
def feof(call: Call, handle: Handle) -> int:
    at_end = open_file(call, handle).at_end
    call.machine.calls.add(Answer.TEST_END, slice(1))
    lend_input(call, handle)
    return int(at_end)


@runtime_call("ferror")
def ferror(call: Call, handle: Handle) -> int:
    return int(open_file(call, handle).failed)


@runtime_call("clearerr")
def clearerr(call: Call, handle: Handle) -> None:
    file = open_file(call, handle)
    file.at_end = file.failed = False


@runtime_call("remove")
def remove(call: Call, name: Pointer, error: Pointer) -> int:
    return _outcome(call, call.system.remove(_path(call, name)), error)


@runtime_call("mkdir")
def make_folder(call: Call, name: Pointer, mode: Int, error: Pointer) -> int:
    return _outcome(call, call.system.make_folder(_path(call, name), mode), error)


@runtime_call("rmdir")
def remove_folder(call: Call, name: Pointer, error: Pointer) -> int:
    return _outcome(call, call.system.remove_folder(_path(call, name)), error)


@runtime_call("list_folder")
def list_folder(call: Call, name: Pointer, target: Pointer, room: Size, error: Pointer) -> int:
    """Returns how many entries a folder has, or -1, and stores a `dirent` for those that there is
    room for.
    """
    number, entries = call.system.entries(_path(call, name))
    records = (
        _ENTRY.pack(index, index, _ENTRY.size, mode >> 12, os.fsencode(each))
        for index, (each, mode) in enumerate(entries[:room], 1)
    )
    call.memory.write(target, b"".join(records))
    return _outcome(call, number, error) or len(entries)


@runtime_call("system")
def run_command(call: Call, command: Pointer) -> int:
    """Returns the status as `wait` encodes it."""
    from simtdbg.runtime.system import commands  # most programs never need it

    return commands.run(call.system, _path(call, command)) << 8


@runtime_call("access")
def access(call: Call, name: Pointer, mode: Int, error: Pointer) -> int:
    return _outcome(call, call.system.access(_path(call, name), mode & 7), error)
