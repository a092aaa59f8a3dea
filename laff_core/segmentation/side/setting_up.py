"""Installing the side interpreter, and taking in models for it."""

import os
import shutil
import subprocess
import tarfile
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from laff_core.atomic_write import atomic_write
from laff_core.errors import InputError, LaffError
from laff_core.progress import Listener, Progress, ignore
from laff_core.segmentation.side import installation
from laff_core.segmentation.side.installation import DEEPSEGMENT_FILES
from laff_core.segmentation.side.process import Library
from laff_core.segmentation.training_data import Passage

INSTALLERS = ("micromamba", "mamba", "conda")
PACKAGES = (
    "blackstone==0.1.15",
    "deepsegment==2.3.1",
    "tensorflow==1.15.5",
    "protobuf<3.21",
    "h5py<3",
)


def install(again: bool = False, listener: Listener = ignore) -> None:
    """Python 3.7 from conda-forge, with both libraries. One that the user named is left alone."""
    if os.environ.get(installation.OWN_PYTHON):
        return
    installation.folder().mkdir(exist_ok=True)
    with FileLock(installation.folder() / "setup.lock"):
        python, environment = installation.environment_python(), installation.environment()
        if not again and installation.completion_mark().exists() and python.is_file():
            return
        installer = _installer()
        installation.completion_mark().unlink(missing_ok=True)
        shutil.rmtree(environment, ignore_errors=True)
        channel = ("--override-channels", "--channel", "conda-forge")
        create = (installer, "create", "--yes", "--prefix", environment, *channel)
        _run(Progress("Installing Python 3.7", 0), [*create, "python=3.7", "pip"], listener)
        pip = (python, "-I", "-m", "pip", "install", "--prefer-binary")
        _run(Progress("Installing Blackstone and DeepSegment", 0.3), [*pip, *PACKAGES], listener)
        imports = (python, "-I", "-c", "import blackstone.pipeline, deepsegment, spacy")
        _run(Progress("Importing the libraries", 0.9), imports, listener)
        installation.completion_mark().touch()


def keep_blackstone_model(source: Path) -> None:
    """Take a spaCy model: its published archive, or a folder that holds it."""
    with _replacing("blackstone", "blackstone") as draft, tempfile.TemporaryDirectory() as unpacked:
        if source.is_file():
            _unpack(source, Path(unpacked))
        vocabularies = (Path(unpacked) if source.is_file() else source).glob("**/vocab")
        models = sorted(x.parent for x in vocabularies if (x.parent / "meta.json").is_file())
        if not models:
            raise InputError(
                f"There is no spaCy model at {source}. Name the archive, such as "
                "en_blackstone_proto-0.0.1.tar.gz, or the folder that it unpacks to."
            )
        shutil.copytree(models[0], draft)


def keep_deepsegment_model(source: Path, language: str) -> None:
    """Take a folder with the three files. Published ones have names such as en_checkpoint."""
    with _replacing("deepsegment", f"deepsegment-{language}") as draft:
        draft.mkdir()
        for name in DEEPSEGMENT_FILES:
            found = [x for x in (source / name, source / f"{language}_{name}") if x.is_file()]
            if not found:
                raise InputError(
                    f"{source} has no file called {name} or {language}_{name}. A DeepSegment "
                    f"model is a folder with these files: {', '.join(DEEPSEGMENT_FILES)}."
                )
            shutil.copyfile(found[0], draft / name)


def train_deepsegment(passages: Sequence[Passage], language: str) -> None:
    """Have the library train a model of its own, which is then the one for this language."""
    with _replacing("deepsegment", f"deepsegment-{language}") as draft:
        draft.mkdir()
        with Library("deepsegment") as library:
            library.ask({"learn": passages, "folder": str(draft)})


@contextmanager
def _replacing(library: str, name: str) -> Iterator[Path]:
    """A path for a new model, which takes the old one's place only if the library can load it."""
    target = installation.model_folder(name)
    target.parent.mkdir(parents=True, exist_ok=True)
    with atomic_write(target) as draft:
        yield draft
        with Library(library) as trial:
            trial.ask({"load": str(draft)})


def _unpack(source: Path, target: Path) -> None:
    if not hasattr(tarfile, "data_filter"):  # Before Python 3.11.4.
        raise InputError(f"This Python cannot unpack {source} safely. Name its unpacked folder.")
    try:
        with tarfile.open(source) as archive:
            archive.extractall(target, filter="data")
    except (tarfile.TarError, EOFError) as error:
        raise InputError(f"{source} is not a sound .tar.gz archive. Download it again.") from error


def _installer() -> str:
    # A shell often has these only as functions, but then sets the variables.
    named = (os.environ.get(variable, "") for variable in ("MAMBA_EXE", "CONDA_EXE"))
    for name in (*INSTALLERS, *named):
        if name and (found := shutil.which(name)):
            return found
    raise InputError(
        "The side interpreter is Python 3.7, which is installed with micromamba, mamba or conda, "
        "and none of them is on the PATH. Install one, or set "
        f"{installation.OWN_PYTHON} to a Python 3.7 that has: {' '.join(PACKAGES)}."
    )


def _run(step: Progress, command: Sequence[str | Path], listener: Listener) -> None:
    listener(step)
    log = installation.folder() / "setup.log"
    with log.open("wb") as file:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, stdout=file, stderr=file)
    if done.returncode:
        last_line = "".join(log.read_text(errors="replace").strip().splitlines()[-1:])
        raise LaffError(f"{step.stage} failed ({last_line[:300]}). All of its output is in {log}.")
