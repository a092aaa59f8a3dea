"""The cost and effect of an update after 200 corrections, against a full training in the same run.

The corrections are made by rule, on 200 training documents, and each contradicts the model: in
turn, reject a segment's best label, add a label of the document to a segment that lacks it, and
mark a labelled segment NOISE. Times are those of the `laff train` command, start-up included.
"""

import random
import subprocess
import sys
import time
from tempfile import TemporaryDirectory

from benchmarks.corpus_folder import require
from benchmarks.reporting import corpus_parser, run, table
from laff_core import Project
from laff_core.corpus.records import Span, Split
from laff_core.errors import LaffError
from laff_core.services.curation.corrections.service import Edit

SPLITS: tuple[Split, ...] = ("train", "dev")


def contradictions(project: Project, count: int) -> list[Edit]:
    chance = random.Random(0)
    examples = list(project.documents.examples(["train"]))
    chance.shuffle(examples)
    edits: list[Edit] = []
    for example, prediction in zip(examples, project.predictions.examples(examples), strict=False):
        choices = []
        for segment in prediction.segments:
            span = Span(segment.field, segment.start, segment.end)
            selected = [label.id for label in segment.predicted if label.selected]
            # Boilerplate gets no label from anyone, so additions go where one is a near miss.
            near = [x.id for x in segment.predicted if not x.selected]
            lacking = [label for label in near if label in example.labels.accepted]
            choices += [
                [Edit("reject", example.id, span, selected[:1])] * bool(selected),
                [Edit("add", example.id, span, lacking[-1:])] * bool(lacking),
                [Edit("noise", example.id, span)] * bool(selected),
            ][len(edits) % 3]
        if choices:
            edits.append(chance.choice(choices))
        if len(edits) == count:
            break
    return edits


def timed_training(project: Project, *flags: str) -> float:
    command = [sys.executable, "-m", "laff_core", "train", "--workspace", str(project.workspace)]
    started = time.perf_counter()
    process = subprocess.run([*command, *flags], capture_output=True, text=True, check=False)
    if process.returncode:
        raise LaffError(process.stderr[-2000:])
    return time.perf_counter() - started


def main(arguments: list[str] | None = None) -> None:
    parser = corpus_parser(__doc__)
    parser.add_argument("--corrections", type=int, default=200)
    parser.add_argument("--encoder", help="default: the product's")
    parser.add_argument("--keep", help="a folder for the workspace, which is otherwise deleted")
    options = parser.parse_args(arguments)
    with TemporaryDirectory() as scratch:
        project = Project.open(options.keep or scratch, create=True)
        project.imports.run(vocabulary=require(options.corpus, "labels.tsv"))
        for split in SPLITS:
            project.imports.run(require(options.corpus, f"{split}.jsonl"), split=split)
        flags = ["--set", f"encoder={options.encoder}"] if options.encoder else []
        full = timed_training(project, *flags)
        project.corrections.record(contradictions(project, options.corrections), "benchmark")
        quick = timed_training(project, "--update")
        change = project.models.get("latest").comparison
        project.close()
    if change is None:
        raise LaffError("The update was not compared with the first model.")
    rows = [
        ["Time, s", f"{full:.0f}", f"{quick:.1f} ({quick / full:.3f}×)"],
        [
            f"Followed, of {change.corrections}",
            str(change.followed_before),
            str(change.followed_after),
        ],
        [
            f"RP@5 on {change.documents:,} dev documents that nothing was fitted to",
            *(f"{figures['RP@5']:.2f}" for figures in (change.before, change.after)),
        ],
    ]
    print(table(["", "Full training", "Update"], rows))


if __name__ == "__main__":
    run(main)
