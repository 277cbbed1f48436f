"""A copy-on-write layer over the file system, with which files go back in time like memory.

The program reads the images in its state, over a snapshot of the original files. Each change is also written
through to the real file the first time that it happens, so the disk shows the furthest point of the run.
"""

import errno
import os
import stat
from pathlib import PurePath

from simtdbg.runtime.state import State
from simtdbg.runtime.system import disk
from simtdbg.runtime.system.disk import FileStatus, Location
from simtdbg.runtime.system.effects import EffectLog
from simtdbg.runtime.system.images import FileImage
from simtdbg.runtime.system.pages import PAGE_SIZE
from simtdbg.runtime.system.snapshot import Snapshot, children, not_in_session


class Overlay:
    """The operations of `disk`, for a run that can be rewound."""

    def __init__(self, state: State, snapshot: Snapshot, writes_through: bool) -> None:
        self.state = state
        self.snapshot = snapshot
        self.effects = EffectLog(self._undo_abandoned_changes)
        self._writes_through = writes_through and not snapshot.is_sealed
        self._last_change: dict[str, int] = {}  # for each real file, the number of the effect

    def locate(self, path: str) -> Location:
        entry, target = self.snapshot.locate(path)
        return Location(entry, entry if entry in self.state.file_images else target)  # a link may be gone

    def status(self, path: str) -> FileStatus:
        found, images = self._status_unless_changed(path), self.state.file_images
        if path not in images:
            return found
        image = images[path]
        if image is None:
            return FileStatus(errno.ENOENT, folder_error=found.folder_error)
        access = os.R_OK | os.W_OK | os.X_OK * stat.S_ISDIR(image.mode)
        return FileStatus(0, image.mode, image.size, access, found.folder_error)

    def _status_unless_changed(self, path: str) -> FileStatus:
        """Corrects what the disk said, which may stem from a time when a folder above was something else."""
        found, images = self.snapshot.status(path), self.state.file_images
        above = (str(each) for each in PurePath(path).parents)
        if not (
            folder := next((each for each in above if each in images or each in self.snapshot.files), "")
        ):
            return found
        known, is_parent = self.status(folder), folder == os.path.dirname(path)
        if known.error or not stat.S_ISDIR(known.mode):
            return FileStatus(known.error or errno.ENOTDIR, folder_error=errno.ENOENT)
        if folder in images:
            return FileStatus(errno.ENOENT, folder_error=0 if is_parent else errno.ENOENT)
        if is_parent and (found.folder_error == errno.ENOENT or found.error == errno.ENOTDIR):
            return FileStatus(errno.ENOENT, folder_error=0 if known.access & os.W_OK else errno.EACCES)
        return found

    def names_in(self, path: str) -> list[str]:
        earlier = () if path in self.state.file_images else self.snapshot.names_in(path)
        names = sorted({*earlier, *children(path, self.state.file_images)})
        return [each for each in names if self.status(os.path.join(path, each)).error != errno.ENOENT]

    def read(self, path: str, position: int, size: int) -> bytes:
        """Returns bytes from `position` up to the end of its page, whatever `size` asks for."""
        number, offset = divmod(position, PAGE_SIZE)
        image = self._image(path)
        if image.has_original:
            self.snapshot.original(path).note_read(number)
        return image.page(number)[offset:]

    def open_for_reading(self, path: str) -> None:
        """Notes that the program wants a file's content. Raises if a sealed session knows nothing of it."""
        if path not in self.state.file_images:
            if self.snapshot.is_sealed and path not in self.snapshot.files:
                raise not_in_session(path)
            self.snapshot.original(path).note_opened()

    def write(self, path: str, position: int, data: bytes) -> None:
        image = self._image(path).writable()
        if self._reaches_disk("write", path, position, data) and self._fits_disk(path, image):
            self.snapshot.original(path).preserve(position, position + len(data))
            disk.write(path, position, data)
        image.write(position, data)
        self.state.file_images[path] = image

    def create(self, path: str) -> None:
        if self._reaches_disk("create", path):
            self.snapshot.original(path).preserve()
            disk.create(path)
        self.state.file_images[path] = FileImage(self.snapshot.store)

    def remove(self, path: str) -> None:
        if self._reaches_disk("remove", path):
            self.snapshot.original(path).preserve()
            if os.path.lexists(path) or not self.snapshot.original(path).is_recorded:
                _remove_unless_filled(path)
        self.state.file_images[path] = None

    def make_folder(self, path: str, mode: int) -> None:
        # The run that a session was saved from may have made it already.
        if self._reaches_disk("make folder", path) and not stat.S_ISDIR(disk.status(path).mode):
            disk.make_folder(path, mode)
        self.state.file_images[path] = FileImage.of_folder(self.snapshot.store, mode)

    def _fits_disk(self, path: str, image: FileImage) -> bool:
        """Returns False where a resumed run would write into the middle of a file that has grown since."""
        if not (image.has_original and self.snapshot.original(path).is_recorded):
            return True
        now = disk.status(path)
        return not now.error and now.size == image.size

    def _image(self, path: str) -> FileImage:
        if path not in self.state.file_images:
            original = self.snapshot.original(path)
            return FileImage(self.snapshot.store, original.page, original.size)
        if image := self.state.file_images[path]:
            return image
        raise disk.removed_while_open(path)

    def _reaches_disk(self, verb: str, path: str, *details: object) -> bool:
        if not (self.effects.is_new(self.state, verb, path, *details) and self._writes_through):
            return False
        self._last_change[path] = self.state.effects - 1
        return True

    def _undo_abandoned_changes(self, state: State) -> None:
        """Makes each real file that an abandoned future changed agree with the state again."""
        changed = [path for path, number in self._last_change.items() if number >= state.effects]
        changed = sorted(filter(self._was_preserved, changed))  # each folder before what is in it
        for path in reversed(changed):
            self._clear_away(path)
        for path in changed:
            self._rewrite(path)
            self._last_change[path] = state.effects - 1

    def _was_preserved(self, path: str) -> bool:
        original = self.snapshot.original(path)
        is_partial = original.is_recorded and not original.status.error
        return not is_partial and bool(original.link or original.status.access & os.R_OK)

    def _clear_away(self, path: str) -> None:
        """Removes what is at a real path, unless it is of the kind that should be there."""
        original, wanted, now = self.snapshot.original(path), self.status(path), disk.status(path)
        original.preserve()
        is_other_kind = stat.S_IFMT(wanted.mode) != stat.S_IFMT(now.mode)
        if not now.error and (wanted.error or original.link or is_other_kind):
            _remove_unless_filled(path)

    def _rewrite(self, path: str) -> None:
        original, wanted = self.snapshot.original(path), self.status(path)
        if stat.S_ISDIR(wanted.mode):
            if not os.path.isdir(path):
                disk.make_folder(path, stat.S_IMODE(wanted.mode))
        elif stat.S_ISLNK(wanted.mode) and original.link:
            os.symlink(original.link, path)
        elif not wanted.error:
            image = self._image(path)
            disk.create(path)
            for position in range(0, image.size, PAGE_SIZE):
                disk.write(path, position, image.page(position // PAGE_SIZE))
            if path not in self.state.file_images:  # it may have been removed
                os.chmod(path, stat.S_IMODE(original.status.mode))


def _remove_unless_filled(path: str) -> None:
    """Removes a real file or folder. A folder stays if it holds files that this run does not know."""
    if not (stat.S_ISDIR(disk.status(path).mode) and disk.names_in(path)):
        disk.remove(path)
