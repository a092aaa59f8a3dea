"""Documents a second without evidence, for trained workspaces, each with its own Python.

Each has a process, and they take turns over the test split, so that a busy machine slows all alike.
Any release's Python will do, since those processes import nothing else from this clone.
"""

import json
import subprocess
import sys
import time
from contextlib import ExitStack
from itertools import islice

LATENCY_DOCUMENTS = 100


def main(arguments: list[str] | None = None) -> None:
    from benchmarks.corpus_folder import require
    from benchmarks.peers.measure import read_rows
    from benchmarks.reporting import corpus_parser, table
    from laff_core.errors import LaffError

    parser = corpus_parser(__doc__)
    parser.add_argument(
        "workspaces", nargs="+", metavar="WORKSPACE[=PYTHON]", help="the base first"
    )
    parser.add_argument("--documents", type=int, help="at most so many")
    parser.add_argument("--turn", type=int, default=1000, help="documents (default: %(default)s)")
    options = parser.parse_args(arguments)
    rows = list(islice(read_rows(str(require(options.corpus, "test.jsonl"))), options.documents))
    texts = [(row.get("title") or "", row.get("text") or "") for row in rows]

    with ExitStack() as stack:
        processes = [stack.enter_context(_start(x)) for x in options.workspaces]

        def seconds(some: list[tuple[str, str]]) -> list[list[float]]:
            found = []
            for name, process in zip(options.workspaces, processes, strict=True):
                assert process.stdin and process.stdout
                print(json.dumps(some), file=process.stdin, flush=True)
                if not (answer := process.stdout.readline()):
                    raise LaffError(f"Predicting with {name} failed, for the reason above.")
                found.append(json.loads(answer))
            return found

        seconds(texts[:1])  # It loads the model.
        turns = [
            seconds(texts[at : at + options.turn]) for at in range(0, len(texts), options.turn)
        ]
        singles = [seconds([text]) for text in texts[:LATENCY_DOCUMENTS]]

    figures = [
        [
            *(len(texts) / sum(turn[at][clock] for turn in turns) for clock in (0, 1)),
            1000 * sorted(single[at][0] for single in singles)[len(singles) // 2],
        ]
        for at in range(len(processes))
    ]
    cells = [
        [name, *(f"{x:,.1f} ({x / base:.2f}×)" for x, base in zip(own, figures[0], strict=True))]
        for name, own in zip(options.workspaces, figures, strict=True)
    ]
    print(table(["", "Documents a second", "… a CPU second", "One document, ms"], cells))


def _start(given: str) -> "subprocess.Popen[str]":
    workspace, _, python = given.partition("=")
    # With -P, Python does not put this folder on its path.
    command = [python or sys.executable, "-P", __file__, "--serve", workspace]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def _serve(workspace: str) -> None:
    """Answer each line of titles and texts with the wall and CPU seconds that predicting took."""
    from laff_core import Document, Project

    project = Project.open(workspace)
    for line in sys.stdin:
        documents = [Document(str(at), *text) for at, text in enumerate(json.loads(line))]
        wall, cpu = time.perf_counter(), time.process_time()
        for _ in project.predictions.documents(documents, segments=False):
            pass
        print(json.dumps([time.perf_counter() - wall, time.process_time() - cpu]), flush=True)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--serve"]:
        _serve(sys.argv[2])
    else:
        from benchmarks import reporting

        reporting.run(main)
