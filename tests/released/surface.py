"""What LAFF offers now, in the words of surface.txt.

    python -m tests.released.surface

adds lines for what is new, and never rewrites one. It refuses if anything has gone or changed.
"""

import json
import re
import sys
from contextlib import closing
from enum import Enum
from inspect import unwrap
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import get_args, get_type_hints

from laff_core import Project
from laff_core.api.server import HEALTH_PATH, _description, create_api
from laff_core.engine.registry import RECIPES
from laff_core.engine.settings import CHOICES
from laff_core.engine.strategies import STRATEGIES
from laff_core.research.experiments.catalogue import EXPERIMENTS
from laff_core.roles import Role
from laff_core.segmentation import SEGMENTERS
from laff_core.services.exports.prediction_rows import COLUMNS as PREDICTION_COLUMNS
from laff_core.services.exports.rows import COLUMNS
from laff_core.services.preferences import CHOICES as PREFERENCES
from laff_core.store.log_entries import ACTIONS
from tests.cli.running import commands, run
from tests.released import sample
from tests.released.make import releases, unpack

PIN = Path(__file__).with_name("surface.txt")
# Commands whose JSON is looked at, run on the first release's files.
PRINTING = (
    "import documents.jsonl --dry-run",
    "import documents.jsonl",
    "import --corrections corrections.jsonl",
    "import --model fast.laff",
    "predict documents.jsonl",
    "segment documents.jsonl",
    "segmenters",
    "resegment",
    "evaluate",
    "experiment",
    *(f"export {kind}" for kind in COLUMNS),
    "status --score",
    "configure",
    "users list",
    "tokens list",
    "backup again.zip",
    "restore backup.zip --workspace restored",
    "doctor",
)
# These follow once that workspace has all that came later, for the keys that only then show.
PRINTING_LATER = (
    "export documents",
    "export sentences",
    "export corrections",
    "export vocabulary",
    "export predictions",
    "predict documents.jsonl",
    "review",
    "release --precision=0.1",
    "releases",
)
# Options that change no key.
UNSAID = ("--workspace", "--score", "--precision=0.1")
FILE_ENDINGS = (".jsonl", ".laff", ".zip")
# Their keys are data, or are pinned elsewhere.
OPAQUE = ("attention", "splits", "mapping", "examples", "scores", "layouts", "fields")
SAME_AS_THE_WHOLE = "groups"


def options():
    for name, command in commands().items():
        yield name, []
        hints = get_type_hints(unwrap(command.callback)) if command.callback else {}
        arguments = [x for x in command.params if x.param_type_name == "argument"]
        for x in (x for x in command.params if not x.hidden):
            if x in arguments:
                subject, words = f"{name} argument {arguments.index(x) + 1}", []
            else:
                flag, *words = sorted(x.opts, key=len, reverse=True) + x.secondary_opts
                subject = f"{name} {flag}"
                words.append("switch" if x.is_flag else "value")
            words += ["required"] * x.required + ["repeated"] * (x.multiple or x.nargs == -1)
            words += [f"${x.envvar}"] if x.envvar else []
            words += [] if x.default is None else [f"default={_plain(x.default)}"]
            yield subject, words + _choices(hints[x.name])


def _plain(default):
    return str(default).lower() if isinstance(default, bool) else str(default)


def _choices(hint):
    if isinstance(hint, type) and issubclass(hint, Enum):
        return [f"={choice.value}" for choice in hint]
    return [word for part in get_args(hint) for word in _choices(part)]


def names():
    yield "recipes", list(RECIPES)
    for name, recipe in RECIPES.items():
        yield f"--set keys of {name}", list(recipe.keys)
    for key, choices in CHOICES.items():
        yield f"--set {key}", list(choices)
    yield "strategies", list(STRATEGIES)
    yield "segmenters", list(SEGMENTERS)
    yield "experiments", list(EXPERIMENTS)
    yield "configure keys", list(PREFERENCES)
    yield "actions", list(ACTIONS)
    yield "roles", list(get_args(Role))
    read, documented = _variables("laff_core/**/*.py"), _variables("docs/*.md")
    yield "environment variables", sorted(read & documented)


def _variables(files):
    texts = (path.read_text(encoding="utf-8") for path in PIN.parents[2].glob(files))
    return {name for text in texts for name in re.findall(r"\bLAFF_[A-Z_]+", text)}


def columns():
    tables = {f"export {kind}": found for kind, found in COLUMNS.items()}
    for name, found in {"predict": PREDICTION_COLUMNS, **tables}.items():
        yield f"laff {name} columns", [f"{x}:{kind.__name__}" for x, kind in found.items()]


def printed(folder):
    unpack(releases()[0], folder)
    yield from _printed(folder, PRINTING)
    with closing(Project.open(folder / "workspace")) as project:
        sample.teach(project)
        sample.work_as_a_library(project)
    yield from _printed(folder, PRINTING_LATER)


def _printed(folder, lines):
    for line in lines:
        words = [folder / x if x.endswith((*FILE_ENDINGS, "restored")) else x for x in line.split()]
        where = [] if "--workspace" in words else ["--workspace", folder / "workspace"]
        status, out, err = run(*words, *where)
        assert status == 0 or line == "doctor", err
        subject = " ".join(x for x in words if isinstance(x, str) and x not in UNSAID)
        yield from _keys(f"laff {subject} prints", [json.loads(x) for x in out.splitlines()])


def _keys(subject, values, path=""):
    items = [x for value in values for x in (value if isinstance(value, list) else [value])]
    objects = [item for item in items if isinstance(item, dict)]
    if keys := list(dict.fromkeys(key for item in objects for key in item)):
        yield f"{subject} {path}".strip(), keys
    for key in (x for x in keys if x not in OPAQUE and path != SAME_AS_THE_WHOLE):
        yield from _keys(subject, [x.get(key) for x in objects], f"{path}.{key}".lstrip("."))


def routes(folder):
    described = _description(create_api(folder))
    schemas = described["components"]["schemas"]
    yield from ((subject, []) for subject in ("Any route", f"GET {HEALTH_PATH}"))
    for path, operations in described["paths"].items():
        for method, operation in operations.items():
            route = f"{method.upper()} {path}"
            [status] = (code for code in operation["responses"] if code.startswith("2"))
            yield route, [status]
            for x in operation.get("parameters", ()):
                if x["in"] != "path":
                    owner = "Any route" if x["in"] == "header" else route
                    subject = f"{owner} {x['in']} {x['name']}"
                    yield from _taken(subject, x["schema"], schemas, x["required"])
            for kind, body in operation.get("requestBody", {}).get("content", {}).items():
                yield f"{route} takes", [kind]
                yield from _taken(f"{route} takes body", body["schema"], schemas)
            for answer in operation["responses"][status].get("content", {}).values():
                yield from _given(f"{route} gives body", answer["schema"], schemas)
    yield from _given("Any route fails with body", schemas["Problem"], schemas)


def _variants(schema, schemas):
    if "$ref" in schema:
        return _variants(schemas[schema["$ref"].rpartition("/")[2]], schemas)
    parts = schema.get("anyOf") or schema.get("oneOf")
    return [x for part in parts for x in _variants(part, schemas)] if parts else [schema]


def _taken(subject, schema, schemas, required=False):
    """A field may come to take more, so each thing that it takes is a word of its own."""
    variants = _variants(schema, schemas)
    words = ["required"] * required
    if schema.get("default") is not None:
        words.append(f"default={json.dumps(schema['default'], separators=(',', ':'))}")
    for x in variants:
        choices = x.get("enum") or ([x["const"]] if "const" in x else [])
        words += [f"={choice}" for choice in choices] or [x.get("type", "any")]
    yield subject, words
    for x in variants:
        if "items" in x:
            yield from _taken(f"{subject}[]", x["items"], schemas)
        for name, field in x.get("properties", {}).items():
            yield from _taken(f"{subject}.{name}", field, schemas, name in x.get("required", ()))


def _given(subject, schema, schemas):
    """A client may rely on a key's type, so all its types together are one word."""
    for x in _variants(schema, schemas):
        if "items" in x:
            yield from _given(f"{subject}[]", x["items"], schemas)
        if fields := x.get("properties"):
            yield subject, [f"{name}:{_type(field, schemas)}" for name, field in fields.items()]
            for name, field in fields.items():
                yield from _given(f"{subject}.{name}", field, schemas)


def _type(schema, schemas):
    return "/".join(
        f"[{_type(x['items'], schemas)}]" if "items" in x else x.get("type", "any")
        for x in _variants(schema, schemas)
    )


def current(folder):
    """Each section's subjects, with their words. `folder` is empty, and for scratch."""
    sections = {
        "Commands": options(),
        "Names": names(),
        "Tables": columns(),
        "JSON": printed(folder),
        "Routes": routes(folder),
    }
    found = {title: {} for title in sections}
    for title, lines in sections.items():
        for subject, words in lines:
            found[title][subject] = list(dict.fromkeys([*found[title].get(subject, ()), *words]))
    return found


def flat(sections):
    return {subject: words for section in sections.values() for subject, words in section.items()}


def pinned():
    """Each subject, with the words of all its lines."""
    found = {}
    for line in PIN.read_text(encoding="utf-8").splitlines():
        if line and not line.startswith("#"):
            subject, _, words = line.partition(" | ")
            found.setdefault(subject, []).extend(words.split())
    return found


def broken(then, now):
    """What a user of `then` would trip over."""
    found = []
    for subject, words in then.items():
        if subject not in now:
            found.append(f"{subject} is gone")
        elif lost := [word for word in words if word not in now[subject]]:
            found.append(f"{subject} has lost {' '.join(lost)}")
    for subject, words in now.items():
        is_old = subject in then or _owner(subject) in then
        if is_old and "required" in words and "required" not in then.get(subject, ()):
            found.append(f"{subject} is now required")
    return found


def _owner(subject):
    """The command, route or object that an argument, option or field belongs to."""
    for separator in (" --", " argument ", " query ", " header ", "."):
        if separator in subject:
            return subject.rpartition(separator)[0]
    return None


def added(then, now):
    news = {x: [word for word in words if word not in then.get(x, ())] for x, words in now.items()}
    return [_line(x, words) for x, words in news.items() if words or x not in then]


def _line(subject, words):
    return f"{subject} | {' '.join(words)}" if words else subject


def main():
    with TemporaryDirectory() as folder:
        sections = current(Path(folder))
    then = pinned()
    if faults := broken(then, flat(sections)):
        sys.exit("\n".join(["These were promised. Bring them back:", *faults]))
    blocks = [x.splitlines() for x in PIN.read_text(encoding="utf-8").split("\n\n")]
    for block in blocks:
        block += added(then, sections.get(block[0].removeprefix("# "), {}))
    PIN.write_text("\n\n".join(map("\n".join, blocks)) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
