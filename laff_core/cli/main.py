"""The commands, and how any failure becomes one message and an exit status."""

import gc
import io
import os
import sys
from typing import Annotated, Any

import typer

from laff_core.cli.accounts import tokens, users
from laff_core.cli.demo import demo
from laff_core.cli.evaluate import evaluate
from laff_core.cli.experiment import experiment
from laff_core.cli.export import export
from laff_core.cli.gpu import check_gpu
from laff_core.cli.help import Command, Group
from laff_core.cli.importing import import_
from laff_core.cli.output import warn
from laff_core.cli.predict import predict
from laff_core.cli.release import release, releases
from laff_core.cli.review import review
from laff_core.cli.segment import segment, segmenters
from laff_core.cli.serve import serve
from laff_core.cli.status import activate, configure, resegment, status
from laff_core.cli.train import train
from laff_core.cli.upkeep import backup, doctor, move_database, restore
from laff_core.cli.worker import worker
from laff_core.errors import InputError
from laff_core.jobs.failures import known_cause

COMMANDS: dict[str, dict[str, Any]] = {
    "Open the app": {"demo": demo, "serve": serve},
    "Everyday work": {
        "import": import_,
        "train": train,
        "predict": predict,
        "review": review,
        "release": release,
        "releases": releases,
        "evaluate": evaluate,
        "export": export,
        "status": status,
    },
    "Tune a project": {
        "activate": activate,
        "configure": configure,
        "segment": segment,
        "resegment": resegment,
        "experiment": experiment,
        "segmenters": segmenters,
    },
    "Run a server": {"worker": worker, "check-gpu": check_gpu, "users": users, "tokens": tokens},
    "Look after a workspace": {
        "backup": backup,
        "restore": restore,
        "doctor": doctor,
        "move-database": move_database,
    },
}


app = typer.Typer(
    cls=Group,
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["--help", "-h"], "max_content_width": 100},
)
for heading, commands in COMMANDS.items():
    for name, command in commands.items():
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name, cls=Group, rich_help_panel=heading)
        else:
            app.command(name, cls=Command, rich_help_panel=heading)(command)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"laff {version('laff')}")
        raise typer.Exit


@app.callback()
def laff(
    context: typer.Context,
    workspace: Annotated[str | None, typer.Option(hidden=True)] = None,
    project: Annotated[str | None, typer.Option(hidden=True)] = None,
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Tag documents from a large vocabulary, see why, and correct it.

    \b
    To try it:         laff demo
    With your files:   laff import corpus.xlsx --vocab thesaurus.ttl
                       laff train
                       laff predict report.pdf
    To learn more:     laff COMMAND --help

    The exit status is 0 on success, 2 for bad usage or input, and 1 otherwise.
    """
    if context.invoked_subcommand not in ("serve", "demo", "worker"):
        # These make millions of small objects and hardly any cycles, so collecting is mostly waste.
        gc.set_threshold(50_000)
    # People also write these two before the command.
    for variable, value in (("LAFF_WORKSPACE", workspace), ("LAFF_PROJECT", project)):
        if value is not None:
            os.environ[variable] = value


def main() -> None:
    """Exit with 0 on success, 2 for bad usage or input, and 1 otherwise."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A table may hold characters that the terminal's encoding lacks.
        sys.stdout.reconfigure(errors="replace")
    # With OpenMP's usual spin of 300,000, two busy processes on the same cores run half as fast.
    os.environ.setdefault("GOMP_SPINCOUNT", "10000")
    try:
        app(prog_name="laff")
    except SystemExit as stop:
        # Typer answers Ctrl+C with 130.
        sys.exit(1 if stop.code == 130 else stop.code)
    except Exception as error:
        if os.environ.get("LAFF_DEBUG"):
            raise
        warn(f"Error: {_explain(error)}")
        sys.exit(2 if isinstance(error, InputError) else 1)


def _explain(error: Exception) -> str:
    return known_cause(error) or (
        f"LAFF failed unexpectedly ({type(error).__name__}: {error}). "
        "To see where, run it again with LAFF_DEBUG=1."
    )
