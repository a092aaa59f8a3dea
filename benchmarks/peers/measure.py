"""Train one system, or time its predictions, in a process that does nothing else.

It uses the standard library alone, since it also runs in the peers' environment.
"""

import gzip
import json
import resource
import statistics
import sys
import time
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

LATENCY_DOCUMENTS = 200

Row = dict[str, Any]
# Each label, its score, and whether the system selects it, if it has a threshold of its own.
Ranking = list[tuple[str, float, bool | None]]


def read_rows(path: str) -> Iterator[Row]:
    with (gzip.open if path.endswith(".gz") else open)(path, "rt", encoding="utf-8") as lines:
        yield from map(json.loads, filter(str.strip, lines))


def warm(system: Any) -> Row:
    """Let a system fill the caches that outlive a run, such as downloads and compiled code."""
    system.warm()
    return {}


def train(system: Any) -> Row:
    """From the files on disk to a saved model."""
    wall, cpu = time.perf_counter(), _cpu_seconds()
    system.train()
    return {
        "train_seconds": time.perf_counter() - wall,
        "train_cpu_seconds": _cpu_seconds() - cpu,
        "train_peak_mb": _peak_mb(),
        "model_mb": sum(f.stat().st_size for f in system.folder.rglob("*") if f.is_file()) / 1e6,
    }


def predict(system: Any) -> Row:
    """From raw text in memory to ranked labels, once the model is loaded and has answered once."""
    rows = _texts(system)
    figures, rankings = _timed(system, rows)
    return figures | {
        "predict_peak_mb": _peak_mb(),
        "rankings": {"test": rankings, **system.variants(rows)},
    }


def explain(system: Any) -> Row:
    """The same with evidence. In one process, the second run would find every word cached."""
    system.task["evidence"] = True
    return {f"{key}_with_evidence": x for key, x in _timed(system, _texts(system))[0].items()}


def _texts(system: Any) -> list[Row]:
    return [
        {"title": row.get("title") or "", "text": row.get("text") or ""}
        for row in read_rows(system.task["test"])
    ]


def _timed(system: Any, rows: list[Row]) -> tuple[Row, list[Ranking]]:
    start = time.perf_counter()
    system.load()
    system.predict(rows[:1])
    loaded = time.perf_counter()
    rankings = system.predict(rows)
    seconds = time.perf_counter() - loaded
    latencies = []
    for row in rows[:: max(len(rows) // LATENCY_DOCUMENTS, 1)]:
        began = time.perf_counter()
        system.predict([row])
        latencies.append(time.perf_counter() - began)
    return {
        "load_seconds": loaded - start,
        "documents_per_second": len(rows) / seconds,
        "latency_ms": 1000 * statistics.median(latencies),
    }, rankings


def _cpu_seconds() -> float:
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)


def _peak_mb() -> float:
    # On Linux getrusage also counts what the parent held when it started this process.
    if sys.platform == "linux":
        status = Path("/proc/self/status").read_text()
        return int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e6
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


if __name__ == "__main__":
    task = json.loads(sys.argv[1])
    module, _, name = task["class"].partition(":")
    phase = {"warm": warm, "train": train, "predict": predict, "explain": explain}[task["phase"]]
    figures = phase(getattr(import_module(module), name)(task))
    Path(task["result"]).write_text(json.dumps(figures))
