"""Results go to standard output, and progress and warnings to standard error."""

import sys
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from itertools import islice
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

from laff_core.cli.options import FileFormat, Format
from laff_core.errors import InputError
from laff_core.progress import Listener, Progress

if TYPE_CHECKING:
    from laff_core.corpus.writers import Worksheet

Row = Mapping[str, Any]

ROWS_A_TABLE = 200
SECONDS_BETWEEN_LINES = 15


def chosen(format: Format | None) -> Format:
    return format or (Format.table if sys.stdout.isatty() else Format.jsonl)


def chosen_for(format: FileFormat | None, path: Path | None) -> FileFormat:
    """The format that was named, else the one that the file is called after."""
    if path is None:
        return format or FileFormat(chosen(None))
    suffix = path.suffix.lower().removeprefix(".")
    name = format or {"ndjson": "jsonl", "htm": "html"}.get(suffix, suffix)
    offered = [x.value for x in FileFormat if x != FileFormat.table]
    if name not in offered:
        raise InputError(f"Give {path.name} an ending or a --format from: {', '.join(offered)}.")
    return FileFormat(name)


@contextmanager
def destination(path: Path | None, is_text: bool = True) -> Iterator[IO[bytes]]:
    """The file, or standard output."""
    from laff_core.corpus.writers import replacing

    if path is not None:
        with replacing(path) as stream:
            yield stream
        return
    if not is_text and sys.stdout.isatty():
        raise InputError("This is not text that a terminal can show. Name a file with --output.")
    sys.stdout.flush()
    yield sys.stdout.buffer
    sys.stdout.buffer.flush()


def save(
    format: FileFormat, path: Path | None, columns: Mapping[str, type], rows: Iterable[Row]
) -> None:
    """Like `show`, for results that may go to a file. Only a file of CSV starts with a BOM."""
    from laff_core.corpus.writers import Worksheet

    save_sheets(format, path, [Worksheet(None, columns, rows)])


def save_sheets(format: FileFormat, path: Path | None, sheets: Sequence["Worksheet"]) -> None:
    """Like `save`. Excel gets every sheet, and the other formats the first."""
    from laff_core.corpus.writers import write_sheets

    if path is None and format.value in tuple(Format):
        show(Format(format.value), list(sheets[0].columns), sheets[0].rows)
    else:
        with destination(path, is_text=False) as stream:
            notes = write_sheets(stream, format.value, sheets)
        for note in notes:
            warn(note)


def printable(text: str) -> str:
    """Users' text on one line, without the control codes that would drive a terminal."""
    return "".join(x if x.isprintable() else "\ufffd" for x in " ".join(text.split()))


def say(text: str) -> None:
    print(printable(text))


def warn(text: str) -> None:
    print(*map(printable, text.split("\n")), sep="\n", file=sys.stderr)


def write(lines: Iterable[bytes]) -> None:
    """Write bytes to standard output, so that it is UTF-8 whatever the locale."""
    sys.stdout.flush()
    sys.stdout.buffer.writelines(lines)
    sys.stdout.buffer.flush()


def show_json(rows: Iterable[Row]) -> None:
    from laff_core.corpus.writers import json_line

    write(map(json_line, rows))


def show(format: Format, columns: Sequence[str], rows: Iterable[Row], title: str = "") -> None:
    """Print flat rows in any format. JSON has all of their keys, and the others only `columns`."""
    from laff_core.corpus.writers import csv_lines

    if format == Format.jsonl:
        show_json(rows)
    elif format == Format.csv:
        write(csv_lines(columns, rows))
    else:
        _show_table(columns, iter(rows), title)


def _show_table(columns: Sequence[str], rows: Iterator[Row], title: str) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    console = Console()
    if title:
        console.print(Text(printable(title), "bold"))
    # In pieces, so that a long result starts to appear at once.
    while piece := list(islice(rows, ROWS_A_TABLE)):
        table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
        for name in columns:
            numeric = any(type(row.get(name)) in (int, float) for row in piece)
            table.add_column(
                name, justify="right" if numeric else "left", overflow="fold", no_wrap=numeric
            )
        for row in piece:
            table.add_row(*(Text(_cell(row.get(name))) for name in columns))
        console.print(table)
        console.print()


def _cell(value: Any) -> str:
    if value is None or isinstance(value, bool):
        return "yes" if value else ""
    if isinstance(value, int | float):
        return f"{value:,}" if isinstance(value, int) else f"{value:.2f}"
    text = "; ".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
    return printable(text if len(text) <= 200 else f"{text[:199]}…")


@contextmanager
def progress() -> Iterator[Listener]:
    """A bar on a terminal. Elsewhere a line now and then, and none for quick work."""
    if sys.stderr.isatty():
        from rich import progress as bars
        from rich.console import Console

        stage = bars.TextColumn("{task.description}", markup=False)
        columns = (stage, bars.BarColumn(), bars.TaskProgressColumn(), bars.TimeElapsedColumn())
        console = Console(stderr=True)
        with bars.Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
            task = bar.add_task("Starting", total=1)
            yield lambda now: bar.update(task, description=now.stage, completed=now.fraction)
        return

    due = time.monotonic() + 2

    def report(now: Progress) -> None:
        nonlocal due
        if time.monotonic() >= due:
            due = time.monotonic() + SECONDS_BETWEEN_LINES
            warn(f"{now.fraction:.0%} {now.stage}")

    yield report


@contextmanager
def waiting_progress() -> Iterator[Listener]:
    """Progress that shows only while results must wait, such as for a segmenter to learn."""
    with ExitStack() as stack:
        shown: list[Listener] = []

        def report(now: Progress) -> None:
            if not shown and now.fraction < 1:
                shown.append(stack.enter_context(progress()))
            if now.fraction < 1:
                shown[0](now)
            else:
                shown.clear()
                stack.close()

        yield report
