"""Run LAFF, Annif, Omikuji Bonsai and PECOS XR-Linear on corpus folders, one after another.

A folder holds train.jsonl, dev.jsonl, test.jsonl and labels.tsv, plain or gzip.
Without a test split, dev is scored, and no system may fit anything on it.
"""

import argparse
import json
import os
import platform
import subprocess
import sys
import time
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from benchmarks import reporting
from benchmarks.corpus_folder import find, require
from benchmarks.peers.environment import ANNIF, LINEAR, Installs, python_with
from benchmarks.peers.quality import Judge
from benchmarks.peers.tables import markdown
from laff_core import Project
from laff_core.corpus.readers import read_documents
from laff_core.errors import LaffError

ROOT = Path(__file__).parents[2]
THREAD_VARIABLES = ("OMP", "MKL", "OPENBLAS", "NUMBA", "RAYON")
LANGUAGE_SAMPLE = 500


class System(NamedTuple):
    """A tagger: its driver's class, the data that it sees, and a peer's packages."""

    name: str
    driver: str
    sees: str
    installs: Installs = ()
    phases: tuple[str, ...] = ("train", "predict")


_LINEAR = "train; dev for its threshold"
SYSTEMS = {
    "laff": System(
        "LAFF",
        "laff_system:Laff",
        "train, the vocabulary and a pretrained encoder; 80% of dev for its stopping, ranker and "
        "thresholds",
        phases=("warm", "train", "predict", "explain"),
    ),
    "annif": System(
        "Annif's ensemble",
        "annif_system:Annif",
        "train (MLLM at most 5,000 of it) and the vocabulary; dev for its weights and threshold",
        ANNIF,
    ),
    "bonsai": System("Omikuji Bonsai", "linear_systems:Bonsai", _LINEAR, LINEAR),
    "xr-linear": System("PECOS XR-Linear", "linear_systems:XrLinear", _LINEAR, LINEAR),
}


def main(arguments: list[str] | None = None) -> None:
    options = _options(arguments)
    for folder in options.corpora:
        require(folder, "train.jsonl")
    for folder in options.corpora:
        print(markdown(_compare(folder.resolve(), options)))


def _compare(folder: Path, options: argparse.Namespace) -> dict[str, Any]:
    test = find(folder, "test.jsonl")
    train, scored = require(folder, "train.jsonl"), test or require(folder, "dev.jsonl")
    dev = find(folder, "dev.jsonl") if test else None
    task = {
        "train": str(train),
        "dev": dev and str(dev),
        "test": str(scored),
        "labels": str(require(folder, "labels.tsv")),
        "language": _language(train),
        "threads": options.threads,
        "settings": dict(setting.partition("=")[::2] for setting in options.set),
    }
    judge = Judge(train, dev, scored)
    run: dict[str, Any] = {
        "corpus": folder.name,
        "split": "test" if test else "dev",
        "machine": _machine(),
        **{key: task[key] for key in ("language", "threads", "settings")},
        "documents": {
            "train": judge.frequencies.documents,
            "dev": len(judge.dev_truths),
            "test": len(judge.truths),
            "novel": sum(judge.novel),
        },
        "systems": {},
        "unfinished": [],
    }
    options.output.mkdir(parents=True, exist_ok=True)
    for key in options.systems:
        try:
            run["systems"][key] = _run(SYSTEMS[key], task, judge, 60 * options.minutes)
        except subprocess.TimeoutExpired:
            run["unfinished"].append(f"{SYSTEMS[key].name} took over {options.minutes:g} minutes.")
        # After each system, so that a long run that is stopped still leaves its figures.
        (options.output / f"{folder.name}.json").write_text(json.dumps(run, indent=1))
        (options.output / f"{folder.name}.md").write_text(markdown(run), encoding="utf-8")
    return run


def _language(train: Path) -> str:
    """The language that an import of these documents proposes."""
    with TemporaryDirectory() as scratch:
        project = Project.open(scratch, create=True)
        project.imports.add(islice(read_documents(train), LANGUAGE_SAMPLE), ignore_labels=True)
        language = project.settings().language
        project.close()
    return language


def _run(system: System, task: dict[str, Any], judge: Judge, seconds: float) -> dict[str, Any]:
    python = python_with(system.installs) if system.installs else Path(sys.executable)
    threads = {f"{name}_NUM_THREADS": str(task["threads"]) for name in THREAD_VARIABLES}
    figures: dict[str, Any] = {"name": system.name, "sees": system.sees}
    deadline, driver = time.monotonic() + seconds, f"benchmarks.peers.{system.driver}"
    with TemporaryDirectory(prefix="laff-peers-") as scratch:
        model, result = Path(scratch, "model"), Path(scratch, "result.json")
        model.mkdir()
        for phase in system.phases:
            print(f"{system.name}: {phase}", file=sys.stderr)
            own = {"class": driver, "phase": phase, "model": model, "result": result}
            process = subprocess.run(
                [python, "-m", "benchmarks.peers.measure", json.dumps(task | own, default=str)],
                cwd=ROOT,
                env=os.environ | threads,
                capture_output=True,
                text=True,
                check=False,
                timeout=deadline - time.monotonic(),
            )
            if process.returncode:
                raise LaffError(
                    f"{system.name} failed to {phase}, with status {process.returncode}:\n"
                    + process.stderr[-3000:]
                )
            figures |= json.loads(result.read_text())
    rankings = figures.pop("rankings")
    test, dev = rankings.pop("test"), rankings.pop("dev", ())
    figures["quality"] = judge.judge(test, dev)
    figures["variants"] = {name: judge.judge(found, dev) for name, found in rankings.items()}
    return figures


def _options(arguments: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.peers", description=__doc__)
    parser.add_argument("corpora", type=Path, nargs="+", help="corpus folders")
    parser.add_argument("--systems", nargs="+", choices=SYSTEMS, default=list(SYSTEMS))
    parser.add_argument("--threads", type=int, default=_cores(), help="for every system")
    parser.add_argument("--minutes", type=float, default=60, help="for a system on a corpus")
    parser.add_argument(
        "--set", action="append", default=[], metavar="KEY=VALUE", help="a LAFF training setting"
    )
    parser.add_argument(
        "--output",
        type=Path,
        default=Path("build/benchmarks"),
        help="where CORPUS.json and CORPUS.md go (default: %(default)s)",
    )
    return parser.parse_args(arguments)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def _machine() -> str:
    processor = platform.processor() or platform.machine()
    if sys.platform == "linux":
        described = Path("/proc/cpuinfo").read_text().partition("model name")[2]
        processor = described.partition("\n")[0].strip("\t :") or processor
    return f"{processor}, {platform.system()}"


if __name__ == "__main__":
    reporting.run(main)
