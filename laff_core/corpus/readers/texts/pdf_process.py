"""PDFium runs in a process of its own, so that no file can hang the server or end it."""

import atexit
import os
import subprocess
import threading
from typing import IO, NamedTuple

from laff_core.child_process import ChildProcess, python_module
from laff_core.corpus.readers import limits
from laff_core.corpus.readers.source import Source
from laff_core.corpus.readers.texts.pdf_margins import Line

BLOCK = 2**20
# A scanner's stamp or a page number is not the text of a page.
STAMP = 30
# The process's exit statuses.
TOO_SLOW, TOO_BIG = 3, 4

_PROGRAM = python_module("laff_core.corpus.readers.texts.pdf_lines")
_SIMPLIFY = "Print it to a new PDF, or divide it into parts."
_DAMAGED = "it is damaged or cut short. Copy or export it again."

# Starting one takes longer than reading most files, so a few are kept.
_KEPT = 2
_idle: list[ChildProcess] = []
_lock = threading.Lock()


class Request(NamedTuple):
    """The size of the file that follows, and its limits."""

    size: int
    pages: int
    characters: int
    page_seconds: float
    file_seconds: float
    memory: int


class Page(NamedTuple):
    lines: list[Line]
    # Whether it is mostly an image.
    pictured: bool
    height: float


def pages_of(source: Source) -> list[Page]:
    with source.seekable() as file:
        process = _take()
        try:
            pages, end = _exchange(process, file)
        except BaseException:
            process.stop()
            raise
    if end == "whole":
        _put_back(process)
        return pages
    if end is None:
        status = process.wait()
        process.stop()
        raise source.error(_why_it_died(status))
    _put_back(process)
    raise source.error(_why_it_was_refused(end))


def _exchange(process: ChildProcess, file: IO[bytes]) -> tuple[list[Page], str | None]:
    """The pages, and how the file ended, which is None if the process died."""
    request = Request(
        file.seek(0, os.SEEK_END),
        limits.MOST_PAGES,
        limits.LONGEST_DOCUMENT,
        limits.PDF_PAGE_SECONDS,
        limits.PDF_SECONDS,
        limits.PDF_MEMORY,
    )
    file.seek(0)
    # A file that changes meanwhile must not put the two ends out of step.
    sizes = (min(BLOCK, request.size - start) for start in range(0, request.size, BLOCK))
    process.send(request, (file.read(size).ljust(size) for size in sizes))
    pages: list[Page] = []
    while reply := process.receive():
        if "end" in reply:
            return pages, reply["end"]
        pages.append(Page([Line(*x) for x in reply["lines"]], reply["pictured"], reply["height"]))
    return pages, None


def _why_it_was_refused(end: str) -> str:
    return {
        "pages": f"it has more than {limits.MOST_PAGES:,} pages, which is the limit. "
        "Divide it into parts.",
        "characters": limits.too_long(),
        "locked": "it is locked with a password. Save a copy without one.",
        "damaged": _DAMAGED,
    }[end]


def _why_it_died(status: int) -> str:
    if status == TOO_SLOW:
        return (
            f"reading it takes more than {limits.PDF_PAGE_SECONDS:g} seconds for a page or "
            f"{limits.PDF_SECONDS // 60} minutes in all, which is the limit. {_SIMPLIFY}"
        )
    if status == TOO_BIG:
        size = f"{limits.PDF_MEMORY / 10**9:g} GB"
        return f"reading it takes more than {size} of memory, which is the limit. {_SIMPLIFY}"
    return f"the PDF reader stopped while reading it. {_SIMPLIFY}"


def _take() -> ChildProcess:
    with _lock:
        while _idle:
            if (process := _idle.pop()).poll() is None:
                return process
            process.stop()
    return ChildProcess(_PROGRAM, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)


def _put_back(process: ChildProcess) -> None:
    with _lock:
        _idle.append(process)
        while len(_idle) > _KEPT:
            _idle.pop(0).stop()


@atexit.register
def _stop_all() -> None:
    while _idle:
        _idle.pop().stop()
