"""Each page's examples run from top to bottom, in an empty folder with the files that they name."""

import json
import re
import shlex
import shutil
import tomllib
from contextlib import ExitStack

import pytest

from laff_core import Project
from laff_core.engine import settings
from tests.docs import sample_files
from tests.docs.manual import PAGES, ROOT, blocks
from tests.docs.shell import Shell, has_curl, parse, serving, statements

RUNNABLE = ("sh", "python")
# Statements that start with these words are checked as far as they can be, and not run.
NOT_RUN = {
    # They install LAFF, download a corpus, or serve until they are stopped.
    "README.md#laff": ("python run.py",),
    "tutorial.md#1-start-the-demo": ("python run.py",),
    "deployment.md#a-shared-server": ("pip", "laff serve"),
    # They need Docker, PostgreSQL, a GPU or a cluster.
    "deployment.md#docker": ("echo", "docker"),
    "deployment.md#postgresql": ("pip", "createdb", "laff move-database"),
    "deployment.md#workers": ("laff worker",),
    "deployment.md#ray": ("pip", "laff train", "laff predict"),
    # They need whole corpora.
    "segmenters.md#figures": ("python -m",),
}
IMPORT = "laff import corpus.jsonl --vocab labels.tsv"
# What a section takes for granted.
BEFORE = {
    "api.md#rest-api": (IMPORT, "laff train"),
    "api.md#access": ("laff users add admin-1", "laff users add curator-1"),
    "import-export.md#exporting": ("laff train",),
    "models.md#training": (IMPORT,),
    "papers.md#recipes": (IMPORT,),
    "segmenters.md#segmenters": (IMPORT,),
    "upkeep.md#upkeep": (IMPORT,),
}
# For a page whose examples print nothing.
AFTER = {"deployment.md": ("laff users list --workspace team",)}
SERVED = ("api.md",)
# What these print must be the best label, which takes a whole training.
JUDGED = ("README.md", "api.md")
# Something that a page's examples print when they work.
PRINTED = {
    "README.md": "honey Evidence(",
    "api.md": '"label":"honey"',
    "commands.md": "honey False",
    "deployment.md": '"role":"admin"',
    "import-export.md": '"recipe":"fast"',
    "models.md": '"RP@5"',
    "papers.md": "first-label",
    "segmenters.md": '"changed"',
    "tutorial.md": '"name":"honey"',
    "upkeep.md": 'restored"',
}


def examples(page):
    return [block for block in blocks(page) if block.language in RUNNABLE]


def is_run(block, statement):
    return not statement.startswith(NOT_RUN.get(block.section, ()))


def shell_statements():
    found = (block for page in PAGES for block in blocks(page) if block.language == "sh")
    return [(block, statement) for block in found for statement in statements(block.code)]


def has_something_to_run(page):
    return any(
        block.language == "python" or any(is_run(block, x) for x in statements(block.code))
        for block in examples(page)
    )


@pytest.fixture(scope="module")
def named_files(tmp_path_factory):
    return sample_files.write(tmp_path_factory.mktemp("files"))


@pytest.fixture
def shell(named_files, tmp_path, workspace, monkeypatch):
    monkeypatch.chdir(shutil.copytree(named_files, tmp_path / "files"))
    monkeypatch.setenv("LAFF_WORKSPACE", str(workspace))
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    # The usual encoder is a download.
    monkeypatch.setattr(settings, "DEFAULT_ENCODER", settings.CORPUS_ENCODER)
    return Shell(monkeypatch)


@pytest.mark.parametrize("page", PRINTED)
def test_the_examples_run(page, shell, workspace, capsys, request):
    if page not in JUDGED:
        request.getfixturevalue("dummy_recipe")
    before, printed = dict(BEFORE), []
    with ExitStack() as stack:
        if page in SERVED:
            if not has_curl():
                pytest.skip("It needs curl 7.82 or newer.")
            Project.open(workspace, create=True).close()
            shell.address = stack.enter_context(serving(workspace))
        for block in examples(page):
            for statement in before.pop(block.section, ()):
                shell.run(statement)
            if block.language == "python":
                shell.python(block.code)
            else:
                printed += [shell.run(x) for x in statements(block.code) if is_run(block, x)]
    printed += map(shell.run, AFTER.get(page, ()))
    assert PRINTED[page] in "".join([*printed, capsys.readouterr().out])


@pytest.mark.parametrize("section", NOT_RUN)
def test_what_cannot_run_names_real_things(section, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "abstracts").mkdir()
    left = [
        x for block, x in shell_statements() if block.section == section and not is_run(block, x)
    ]
    assert all(any(x.startswith(start) for x in left) for start in NOT_RUN[section])
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    makefile = (ROOT / "Makefile").read_text(encoding="utf-8")
    for statement in left:
        match shlex.split(statement, comments=True):
            case ["laff", *words] | ["docker", "compose", "run", "--rm", "app", *words]:
                parse(["laff", *words])
            case ["python", "run.py", target]:
                assert re.search(rf"^(\S+ )*{target}( \S+)*:", makefile, re.MULTILINE)
            case ["pip", "install", what]:
                assert set(re.findall(r"[\w-]+", what)) <= set(project["optional-dependencies"])
            case ["python", "-m", module, *_]:
                path = ROOT / module.replace(".", "/")
                assert path.with_suffix(".py").exists() or (path / "__main__.py").exists()


def test_no_block_is_passed_over():
    found = [block for page in PAGES for block in blocks(page)]
    assert {x.language for x in found} <= {*RUNNABLE, "json", "text", "mermaid"}
    assert set(BEFORE) <= {x.section for x in found}
    assert set(PRINTED) == set(filter(has_something_to_run, PAGES))


def test_the_json_examples_are_json():
    for block in (x for page in PAGES for x in blocks(page) if x.language == "json"):
        assert all(isinstance(json.loads(x), dict) for x in re.split(r"\n(?=\{)", block.code))
