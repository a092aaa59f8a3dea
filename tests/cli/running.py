"""The `laff` command, run in this process."""

import io
import json
import os
import sys
from contextlib import redirect_stderr, redirect_stdout
from functools import cache
from typing import NamedTuple
from unittest import mock

import typer.main

from laff_core.cli.main import app, main

# Typer would build all the commands again on every run, which takes longer than most of them.
_built = cache(typer.main.get_command)


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def rows(self):
        assert self.status == 0, self.err
        return [json.loads(line) for line in self.out.splitlines()]


def run(*arguments, given="", encoding="utf-8"):
    """`given` is standard input, and `encoding` that of standard output."""
    out, err = io.TextIOWrapper(io.BytesIO(), encoding, write_through=True), io.StringIO()
    with (
        mock.patch.object(sys, "argv", ["laff", *map(str, arguments)]),
        mock.patch.object(sys, "stdin", io.TextIOWrapper(io.BytesIO(given.encode()))),
        mock.patch.object(typer.main, "get_command", _built),
        mock.patch.dict(os.environ),
        redirect_stdout(out),
        redirect_stderr(err),
    ):
        try:
            main()
        except SystemExit as stop:
            status = stop.code or 0
    return Outcome(status, out.buffer.getvalue().decode(errors="replace"), err.getvalue())


def commands(name="laff", command=None):
    """Every command and subcommand, by the words that start it."""
    command = command or _built(app)
    found = {name: command}
    for word, inner in getattr(command, "commands", {}).items():
        found |= commands(f"{name} {word}", inner)
    return found
