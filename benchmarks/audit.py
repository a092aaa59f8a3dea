"""Whether the audit warns of an inbox on another subject, and keeps quiet on the same one.

The subject is a label. The project has only documents without it, and two inboxes come from test:
those without the label, and those with it. The corpus's own labels are the auditor's answers.
"""

import random
import tempfile
from collections.abc import Sequence
from dataclasses import replace

from benchmarks.corpus_folder import require
from benchmarks.reporting import corpus_parser, run, table
from laff_core import Document, Edit, Project
from laff_core.corpus.readers import read_documents
from laff_core.engine.settings import Settings

HEADER = ("Inbox", "Documents", "Pass", "Precision", "Recall", "Audited", "Audits that warn")


def audits(
    project: Project, inbox: Sequence[Document], target: tuple[float, float], rounds: int
) -> list[str]:
    """Release, audit and take back, several times. The other figures are the first release's."""
    truth = {x.id: set(x.labels or ()) for x in inbox}
    project.imports.add([replace(x, labels=None, split=None) for x in inbox])
    releases, warned = [], 0
    while len(releases) < rounds and (done := project.releases.release(*target, truth)).number:
        drawn = [x.id for x in done.documents if x.audit]
        project.corrections.record([Edit("confirm", id, labels=[*truth[id]]) for id in drawn])
        warned += bool(project.releases.warnings())
        project.releases.take_back(done.number)
        releases.append(done.documents)
    out = releases[0] if releases else []
    right = sum(len(truth[x.id].intersection(x.labels)) for x in out)
    totals = sum(len(x.labels) for x in out), sum(len(truth[x.id]) for x in out)
    return [
        *(f"{len(x):,}" for x in (inbox, out)),
        *(f"{right / total:.1%}" if total else "" for total in totals),
        str(sum(x.audit for x in out)),
        f"{warned} of {len(releases)}",
    ]


def main(arguments: list[str] | None = None) -> None:
    parser = corpus_parser(__doc__)
    parser.add_argument("--subject", required=True, help="a label's id")
    parser.add_argument("--target", type=float, nargs=2, required=True, metavar=("P", "R"))
    parser.add_argument("--train", type=int, default=4_500, help="the rest of train calibrates")
    parser.add_argument("--rounds", type=int, default=10)
    parser.add_argument("--encoder", default=Settings().encoder)
    options = parser.parse_args(arguments)

    def read(split: str, on_subject: bool = False) -> list[Document]:
        found = read_documents(require(options.corpus, f"{split}.jsonl"))
        return [x for x in found if (options.subject in (x.labels or ())) == on_subject]

    train = read("train")
    random.Random(0).shuffle(train)
    parts = {"train": train[: options.train], "dev": read("dev"), "test": train[options.train :]}
    inboxes = {"Same subject": read("test"), "Other subject": read("test", on_subject=True)}
    with tempfile.TemporaryDirectory() as folder:
        project = Project.open(folder, create=True)
        project.imports.run(vocabulary=require(options.corpus, "labels.tsv"))
        project.imports.add([replace(x, split=name) for name, some in parts.items() for x in some])
        project.train({"encoder": options.encoder})
        rows = [
            [name, *audits(project, inbox, tuple(options.target), options.rounds)]
            for name, inbox in inboxes.items()
        ]
        project.close()
    print(table(HEADER, rows))


if __name__ == "__main__":
    run(main)
