"""What the benchmarks share: their one argument, and their tables."""

import argparse
import sys
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from laff_core.errors import InputError, LaffError


def corpus_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("corpus", type=Path, help="the corpus folder")
    return parser


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Markdown, with every column but the first aligned right."""
    rule = ["---", *["---:"] * (len(header) - 1)]
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, rule, *rows))


def run(main: Callable[[], None]) -> None:
    """Exit as the `laff` command does."""
    try:
        main()
    except LaffError as error:
        print(error, file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)
