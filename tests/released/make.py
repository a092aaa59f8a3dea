"""Save the files that this version writes, which every later version must open.

    python -m tests.released.make

Run it once for each release that changes a stored format. The files go in a folder named after
the version, and are never made again.
"""

import gc
import getpass
import gzip
import json
import shutil
import socket
import sys
import zipfile
from contextlib import closing
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir
from unittest import mock

import numpy as np
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

from laff_core import Project
from laff_core.engine.quantisation import quantise
from laff_core.jobs import liveness
from tests.cli.running import run
from tests.released import readings, sample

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
LARGEST_BYTES = 600_000
SURELY_LISTED = 0.3


def releases():
    return sorted(path.parent for path in HERE.glob("*/expected.json"))


def unpack(release, folder):
    """A release's files as they were written, and its workspace as a folder."""
    for path in release.glob("*.gz"):
        (folder / path.stem).write_bytes(gzip.decompress(path.read_bytes()))
    shutil.unpack_archive(folder / "workspace.zip", folder / "workspace")
    return folder


def _all_scores(project, recipe):
    return {x: readings.scores(project, x, 4, model=1) for x in STRATEGIES[recipe]}


def _trained(workspace, settings):
    """A project with one model, whose large matrices are rounded until they compress well."""
    draft = workspace.with_name("draft")
    with closing(Project.open(draft, create=True)) as project:
        sample.prepare(project)
        project.train(SMALL | settings)
    [path] = draft.rglob("weights.safetensors")
    with safe_open(path, "numpy") as stored:
        metadata = stored.metadata()
    weights = {name: np.array(array) for name, array in load_file(path).items()}
    for array in weights.values():
        if array.dtype.kind == "f" and array.ndim == 2 and array.size > 1000:
            step = 2 ** np.ceil(np.log2(array.std())) / (1 if array.size > 20_000 else 8)
            array[:] = np.round(array / step) * step + 0
    # As a pretrained encoder's table is stored.
    for name in [x for x in weights if x.endswith("/encoder.vectors.weight")]:
        weights[name], weights[f"{name}.scales"] = quantise(weights[name])
    save_file(weights, path, metadata)
    # In another folder, it is not taken for the model that this process has loaded.
    return Project.open(draft.rename(workspace))


def _write(workspace, folder):
    def laff(*arguments, **options):
        return run(*arguments, "--workspace", workspace, **options).rows

    with closing(_trained(workspace, {})) as project:
        sample.curate(project)
        sample.work_as_a_library(project)
        project.exports.model(folder / "fast.laff")
        for kind, name in EXPORTS.items():
            project.exports.save(kind, folder / name)
        expected = {
            # The stored model alone, since a later release may learn corrections in a better way.
            "model": 1,
            "scores": {"fast": _all_scores(project, "fast")},
            "sentence_scores": [
                # Weaker ones are listed or not by a hair.
                {id: score for id, score in found.items() if score > SURELY_LISTED}
                for found in readings.sentence_scores(project, model=1)
            ],
            "taught_by": readings.taught_by(project, model=1),
            "segments": readings.corrected_segments(project),
            "beyond_the_exports": readings.beyond_the_exports(project),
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
    # A backup leaves out what the scoreboard is read from.
    del status["workspace"], status["scoreboard"]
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
        sys.exit(
            f"{target} exists, and a release's files are never replaced. "
            "Raise the version in pyproject.toml, and run `python run.py setup --dev`."
        )
    real = liveness.this_process
    anonymous = {"host": "fixture", "machine": "fixture", "workspace": "fixture"}
    with TemporaryDirectory() as scratch:
        folder = Path(scratch) / "files"
        folder.mkdir()
        with (
            mock.patch.object(liveness, "this_process", lambda x: real(x) | anonymous),
            mock.patch.object(socket, "gethostname", lambda: "fixture"),
            mock.patch.object(getpass, "getuser", lambda: "admin-1"),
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
