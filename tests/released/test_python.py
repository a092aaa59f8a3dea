"""The names, signatures and fields in python.txt are still there."""

import inspect
from operator import attrgetter
from pathlib import Path
from types import SimpleNamespace
from typing import get_args, get_type_hints

import pytest

import laff_core
from laff_core import InputError, LaffError, Project
from laff_core.services.imports.options import ImportOptions

ADVICE = "Users rely on this. Bring it back, beside any new way, and leave python.txt be."
TEXT = Path(__file__).with_name("python.txt").read_text(encoding="utf-8")
LINES = [line for line in TEXT.splitlines() if line and not line.startswith("#")]
CALLS = [line for line in LINES if "(" in line]
KEYWORDS = [line for line in LINES if " takes " in line]
SAVE = "project.exports.save "
# A release only adds lines, so a type may have several.
FIELDS = {}
for subject, _, *names in (line.split() for line in LINES if " | " in line):
    FIELDS.setdefault(subject, []).extend(names)
NAMES = FIELDS.pop("laff_core")


@pytest.fixture(scope="module")
def named(empty_workspace):
    project = Project.open(empty_workspace)
    public = SimpleNamespace(project=project, **{x: getattr(laff_core, x) for x in NAMES})
    yield lambda call: attrgetter(call.partition("(")[0])(public)
    project.close()


def parameters(call):
    arguments = call.partition(" -> ")[0].partition("(")[2][:-1]
    return inspect.signature(eval(f"lambda {arguments}: None")).parameters


def types_in(hint):
    """Those of LAFF's own classes that a value of this type holds, by name."""
    found = {name: x for part in get_args(hint) for name, x in types_in(part).items()}
    if isinstance(hint, type) and hint.__name__ in FIELDS:
        found[hint.__name__] = hint
        for field, inner in get_type_hints(hint).items():
            found |= types_in(inner) if field in FIELDS[hint.__name__] else {}
    return found


def test_every_line_is_of_a_kind_that_is_checked():
    assert not [x for x in LINES if x not in (*CALLS, *KEYWORDS) and " | " not in x]


def test_the_public_names():
    advice = f"{ADVICE} A new name goes in python.txt and in docs/commands.md."
    assert sorted(laff_core.__all__) == sorted(NAMES), advice
    assert issubclass(InputError, LaffError), ADVICE


@pytest.mark.parametrize("call", CALLS, ids=lambda call: call.partition("(")[0])
def test_a_call_works_as_it_did(named, call):
    promised, result = parameters(call), call.partition(" -> ")[2]
    now = inspect.signature(named(call)).parameters
    for place, (name, then) in enumerate(promised.items()):
        if then.kind == then.VAR_KEYWORD:
            assert then.kind in [x.kind for x in now.values()], ADVICE
        else:
            assert (list(now)[place], now[name].kind) == (name, then.kind), ADVICE
            assert then.default in (then.empty, now[name].default), ADVICE
    further = (x for name, x in now.items() if name not in promised and x.kind != x.VAR_KEYWORD)
    assert all(x.default is not x.empty for x in further), ADVICE
    if result:
        returned = get_type_hints(named(call))["return"]
        assert result in [x.__name__ for x in (returned, *get_args(returned))], ADVICE


@pytest.mark.parametrize("line", [x for x in KEYWORDS if not x.startswith(SAVE)])
def test_a_call_takes_its_later_arguments(named, line):
    call, _, *keywords = line.split()
    assert set(keywords) <= set(inspect.signature(named(call)).parameters), ADVICE


def test_an_export_takes_its_choices(project, tmp_path):
    """They go into `**choices`, so only a call can tell."""
    lines = [x for x in KEYWORDS if x.startswith(SAVE)]
    rows = next(x for x in CALLS if x.startswith("project.exports.rows("))
    names = [name for x in lines for name in x.split()[2:]] + list(parameters(rows))[1:]
    project.exports.save("documents", tmp_path / "documents.jsonl", **dict.fromkeys(names))


@pytest.mark.parametrize("call", [x for x in CALLS if x.partition("(")[0] in NAMES])
def test_what_a_script_makes_has_its_arguments_as_fields(named, call):
    start = f"{call.partition('(')[0]} takes "
    later = [name for x in KEYWORDS if x.startswith(start) for name in x.split()[2:]]
    assert {*parameters(call), *later} <= set(get_type_hints(named(call))), ADVICE


def test_results_have_their_fields(named):
    types = {"ImportOptions": ImportOptions}
    for call in (x for x in CALLS if " -> " in x):
        types |= types_in(get_type_hints(named(call))["return"])
    types["Project"] = named("project")
    missing = [
        f"{name}.{x}" for name in FIELDS for x in FIELDS[name] if not hasattr(types[name], x)
    ]
    assert not missing, ADVICE
