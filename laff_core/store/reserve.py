"""Disk space that a bulk change sets aside, so that it can be rolled back if it fills the disk.

Deleting rows is a write too, for which a disk that is full to the last byte has no space.
"""

import errno
import os
import sys
import tempfile
from contextlib import suppress
from typing import IO

from laff_core.store import disk
from laff_core.store.workspace import Workspace


class Reserve:
    """A file with no name, whose space is free again once it is closed or its process dies."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._file: IO[bytes] | None = None
        self._size = 0

    def top_up(self) -> None:
        """Hold what a rollback would need after one more step, or raise DiskFullError."""
        database = self._workspace.database
        if self._file is None and disk.is_low(self._workspace.folder):
            # The log may be large from earlier work, and that is no reason to refuse this.
            database.checkpoint()
        if (size := database.rollback_bytes()) <= self._size:
            return
        try:
            self._file = self._file or tempfile.TemporaryFile(  # noqa: SIM115 (until `close`)
                dir=self._workspace.folder, buffering=0
            )
            _extend(self._file, size)
        except OSError as error:
            # A file system that cannot do this at all is used without a reserve.
            if error.errno in (errno.ENOSPC, errno.EDQUOT):
                raise disk.full() from error
        self._size = size

    def close(self) -> None:
        if self._file:
            with suppress(OSError):
                self._file.close()


def _extend(file: IO[bytes], size: int) -> None:
    """With real blocks, which making a file longer does not give it."""
    if sys.platform == "linux":
        os.posix_fallocate(file.fileno(), 0, size)
    else:
        while (missing := size - file.tell()) > 0:
            file.write(bytes(min(missing, 2**20)))
