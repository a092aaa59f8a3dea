"""Run LAFF, Omikuji Bonsai and PECOS XR-Linear on a corpus folder, one after another.

The folder holds train.jsonl, dev.jsonl, test.jsonl and labels.tsv, plain or gzip.
Without a test split, dev is scored, and no system may fit anything on it.
"""

import argparse
import json
import os
import platform
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from benchmarks import reporting
from benchmarks.corpus_folder import find, require
from benchmarks.peers.environment import peers_python
from benchmarks.peers.quality import Judge
from benchmarks.peers.tables import markdown
from laff_core.errors import LaffError

ROOT = Path(__file__).parents[2]
THREAD_VARIABLES = ("OMP", "MKL", "OPENBLAS", "NUMBA", "RAYON")


class System(NamedTuple):
    name: str
    driver: str
    peer: bool


SYSTEMS = {
    "laff": System("LAFF", "benchmarks.peers.laff_system:Laff", peer=False),
    "bonsai": System("Omikuji Bonsai", "benchmarks.peers.linear_systems:Bonsai", peer=True),
    "xr-linear": System("PECOS XR-Linear", "benchmarks.peers.linear_systems:XrLinear", peer=True),
}


def main(arguments: list[str] | None = None) -> None:
    options = _options(arguments)
    folder = options.corpus.resolve()
    test = find(folder, "test.jsonl")
    train, scored = require(folder, "train.jsonl"), test or require(folder, "dev.jsonl")
    dev = find(folder, "dev.jsonl") if test else None
    task = {
        "train": str(train),
        "dev": dev and str(dev),
        "test": str(scored),
        "labels": str(require(folder, "labels.tsv")),
        "threads": options.threads,
        "settings": dict(setting.partition("=")[::2] for setting in options.set),
    }
    judge = Judge(train, dev, scored)
    run: dict[str, Any] = {
        "corpus": folder.name,
        "split": "test" if test else "dev",
        "machine": _machine(),
        "threads": options.threads,
        "settings": task["settings"],
        "documents": {
            "train": judge.frequencies.documents,
            "dev": len(judge.dev_truths),
            "test": len(judge.truths),
            "novel": sum(judge.novel),
        },
        "systems": {},
    }
    options.output.mkdir(parents=True, exist_ok=True)
    for key in options.systems:
        run["systems"][key] = _run(SYSTEMS[key], task, judge)
        # After each system, so that a long run that is stopped still leaves its figures.
        (options.output / f"{folder.name}.json").write_text(json.dumps(run, indent=1))
        (options.output / f"{folder.name}.md").write_text(markdown(run), encoding="utf-8")
    print(markdown(run))


def _run(system: System, task: dict[str, Any], judge: Judge) -> dict[str, Any]:
    python = peers_python() if system.peer else Path(sys.executable)
    threads = {f"{name}_NUM_THREADS": str(task["threads"]) for name in THREAD_VARIABLES}
    figures: dict[str, Any] = {"name": system.name}
    with TemporaryDirectory(prefix="laff-peers-") as scratch:
        model, result = Path(scratch, "model"), Path(scratch, "result.json")
        model.mkdir()
        for phase in ("train", "predict") if system.peer else ("warm", "train", "predict"):
            print(f"{system.name}: {phase}", file=sys.stderr)
            own = {"class": system.driver, "phase": phase, "model": model, "result": result}
            process = subprocess.run(
                [python, "-m", "benchmarks.peers.measure", json.dumps(task | own, default=str)],
                cwd=ROOT,
                env=os.environ | threads,
                capture_output=True,
                text=True,
                check=False,
            )
            if process.returncode:
                raise LaffError(
                    f"{system.name} failed to {phase}, with status {process.returncode}:\n"
                    + process.stderr[-3000:]
                )
            figures |= json.loads(result.read_text())
    rankings = figures.pop("rankings")
    figures["quality"] = judge.judge(rankings["test"], rankings.get("dev", ()))
    if "rare" in rankings:
        figures["quality_rare"] = judge.judge(rankings["rare"])
    return figures


def _options(arguments: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.peers", description=__doc__)
    parser.add_argument("corpus", type=Path, help="the corpus folder")
    parser.add_argument("--systems", nargs="+", choices=SYSTEMS, default=list(SYSTEMS))
    parser.add_argument("--threads", type=int, default=_cores(), help="for every system")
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
