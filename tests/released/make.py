"""Save the files that this version writes, which every later version must open.

    python -m tests.released.make

Run it once for each release that changes a stored format. The files go in a folder named after
the version, and are never made again.
"""

import gc
import gzip
import json
import shutil
import socket
import sys
import zipfile
from contextlib import closing
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir
from unittest import mock

import numpy as np
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

from laff_core import Document, Edit, Label, Project, Span
from laff_core.jobs import liveness
from tests import corpora
from tests.cli.running import run

HERE = Path(__file__).parent
PASSWORD = "a fixture's password"
EXPORTS = {
    "documents": "documents.jsonl",
    "corrections": "corrections.jsonl",
    "vocabulary": "vocabulary.csv",
}
SMALL = {"encoder": "corpus", "epochs": 6}
# Their model files have parts that the default's lacks.
OTHER_RECIPES = {"thesis": {"label_width": 8}, "aplc": {"hidden_width": 16}}
# Those that count votes would jump at the smallest difference between processors.
STRATEGIES = {"fast": ("learned", "attention"), "thesis": ("probability",), "aplc": ("document",)}
LARGEST_BYTES = 500_000


def releases():
    return sorted(path.parent for path in HERE.glob("*/expected.json"))


def unpack(release, folder):
    """A release's files as they were written, and its workspace as a folder."""
    for path in release.glob("*.gz"):
        (folder / path.stem).write_bytes(gzip.decompress(path.read_bytes()))
    shutil.unpack_archive(folder / "workspace.zip", folder / "workspace")
    return folder


def scores(project, strategy, top):
    """What the active model says of texts that it has not seen."""
    unseen = corpora.documents("inbox", 3, seed=1)
    return [
        {label.id: round(float(label.score), 3) for label in found.labels}
        for found in project.predictions.documents(unseen, None, strategy, rare=0, top=top)
    ]


def _all_scores(project, recipe):
    return {strategy: scores(project, strategy, 4) for strategy in STRATEGIES[recipe]}


def corrected_segments(project):
    return [
        {"document": row["id"], **{x: segment[x] for x in ("field", "start", "end", "assigned")}}
        for row in project.exports.rows("sentences")
        for segment in row["segments"]
        if segment.get("origin") == "corrected"
    ]


def _import(project):
    counts = {"train": 40, "dev": 12, "test": 4, "inbox": 4}
    documents = [x for split, count in counts.items() for x in corpora.documents(split, count)]
    documents[0] = replace(documents[0], date="2024-03-01")
    documents[1] = replace(documents[1], labels_complete=False)
    documents.append(Document("ä/🐝", "Käse 🐝", corpora.sentence("cheese"), assignee="curator-1"))
    project.imports.add(documents, [*corpora.LABELS, Label("salt", "salt", notation="664.4")])


def _trained(workspace, settings):
    """A project with one model, whose large matrices are rounded until they compress well."""
    draft = workspace.with_name("draft")
    with closing(Project.open(draft, create=True)) as project:
        _import(project)
        project.train(SMALL | settings)
    [path] = draft.rglob("weights.safetensors")
    with safe_open(path, "numpy") as stored:
        metadata = stored.metadata()
    weights = {name: np.array(array) for name, array in load_file(path).items()}
    for array in weights.values():
        if array.dtype.kind == "f" and array.ndim == 2 and array.size > 1000:
            step = 2 ** np.ceil(np.log2(array.std())) / (1 if array.size > 20_000 else 8)
            array[:] = np.round(array / step) * step + 0
    save_file(weights, path, metadata)
    # In another folder, it is not taken for the model that this process has loaded.
    return Project.open(draft.rename(workspace))


def _curate(project):
    _correct(project)
    project.vocabulary.add("mead", parents=["food"], synonyms=["honey wine"])
    project.vocabulary.rename("007", "flying")
    project.vocabulary.merge("shipping", into="fishing")
    project.vocabulary.retire("wine")
    project.documents.trash(["train-40"])
    project.configure(rare=0.25, uri_prefix="https://example.org/terms/")
    project.models.activate(1)
    project.predictions.tag(["inbox"])


def _correct(project):
    def spans(id):
        return [Span(x.field, x.start, x.end) for x in project.predictions.document(id).segments]

    _, first, second, third, *_ = spans("inbox-1")
    _, one, two, *_ = spans("train-3")
    edits = [
        Edit("noise", "inbox-1", first),
        Edit("add", "inbox-1", second, ["honey"]),
        Edit("reject", "inbox-1", second, ["cheese"]),
        Edit("confirm", "inbox-1", third, ["shipping", "wine"]),
        Edit("confirm", "inbox-1"),
        Edit("accept", "inbox-2", labels=["railway"]),
        Edit("confirm", "inbox-2"),
        Edit("reopen", "inbox-2"),
        Edit("reject", "train-4", labels=corpora.documents("train", 4)[-1].labels[:1]),
        Edit("merge", "train-3", Span("text", one.start, two.end)),
        Edit("noise", "train-3", Span("text", one.start, two.end)),
        Edit("noise", "train-5", spans("train-5")[1]),
        Edit("split", "train-5", spans("train-5")[1], at=12),
        Edit("add", "ä/🐝", spans("ä/🐝")[0], ["cheese"]),
        Edit("add", "dev-1", labels=["saffron"]),
        Edit("undo", "dev-1"),
        Edit("redo", "dev-1"),
        Edit("add", "inbox-3", labels=["saffron"]),
        Edit("undo", "inbox-3"),
    ]
    for edit in edits:
        project.corrections.record([edit], "curator-1", model=1)


def _write(workspace, folder):
    def laff(*arguments, **options):
        return run(*arguments, "--workspace", workspace, **options).rows

    with closing(_trained(workspace, {})) as project:
        _curate(project)
        project.exports.model(folder / "fast.laff")
        for kind, name in EXPORTS.items():
            project.exports.save(kind, folder / name)
        expected = {
            "scores": {"fast": _all_scores(project, "fast")},
            "segments": corrected_segments(project),
        }
    for recipe, settings in OTHER_RECIPES.items():
        with closing(
            _trained(workspace.with_name(recipe), {"recipe": recipe, **settings})
        ) as other:
            other.exports.model(folder / f"{recipe}.laff")
            expected["scores"][recipe] = _all_scores(other, recipe)
    laff("users", "add", "admin-1", given=PASSWORD)
    [token] = laff("tokens", "create", "admin-1", "--role", "viewer", "--format", "jsonl")
    [status] = laff("status")
    del status["workspace"]
    expected |= {"status": status, "password": PASSWORD, "token": token["token"]}
    text = json.dumps(expected, indent=1, ensure_ascii=False)
    (folder / "expected.json").write_text(f"{text}\n", encoding="utf-8")
    laff("backup", folder / "backup.zip")
    # The commands' connections go, and the last to close folds SQLite's log into its file.
    gc.collect()
    Project.open(workspace).close()
    with zipfile.ZipFile(folder / "workspace.zip", "w") as archive:
        for path in sorted(workspace.rglob("*")):
            archive.write(path, path.relative_to(workspace))


def _pack(path, private):
    parts = [path.read_bytes()]
    packed = gzip.compress(parts[0], mtime=0)
    if len(packed) > LARGEST_BYTES:
        sys.exit(f"{path.name} takes {len(packed):,} bytes, which is too many to keep in git.")
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            parts = [archive.read(name) for name in archive.namelist()]
    for text in private:
        if any(text.encode() in part for part in parts):
            sys.exit(f"{path.name} names this machine: {text}")
    if path.name != "expected.json":
        path.with_name(f"{path.name}.gz").write_bytes(packed)
        path.unlink()


def main():
    target = HERE / ".".join(version("laff").split(".")[:2])
    if target.exists():
        sys.exit(f"{target} exists. A release's files are never replaced: raise the version.")
    real = liveness.this_process
    anonymous = {"host": "fixture", "machine": "fixture", "workspace": "fixture"}
    with TemporaryDirectory() as scratch:
        folder = Path(scratch) / "files"
        folder.mkdir()
        with (
            mock.patch.object(liveness, "this_process", lambda x: real(x) | anonymous),
            mock.patch.object(socket, "gethostname", lambda: "fixture"),
        ):
            _write(Path(scratch) / "workspace", folder)
        places = [f"{x}/" for x in (gettempdir(), Path.home(), HERE.parents[1], sys.prefix)]
        for path in list(folder.iterdir()):
            # A very short name would turn up by chance.
            _pack(path, [x for x in (socket.gethostname(), *places) if len(x) > 4])
        shutil.copytree(folder, target)
    print(f"Wrote {target}.")


if __name__ == "__main__":
    main()
