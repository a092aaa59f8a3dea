"""The reference pages have all that is public, and no page names a command that is not there."""

import re

import pytest

from laff_core.api.access import PREFIX
from laff_core.api.server import create_api
from tests.cli.running import commands
from tests.docs.manual import PAGES, ROOT, code_spans, prose

COMMANDS, PYTHON = prose("commands.md").split("\n## Python\n")


def flags_of(command):
    options = (x for x in command.params if x.param_type_name == "option" and not x.hidden)
    return {flag for x in options for flag in (*x.opts, *x.secondary_opts)}


def flags_in(words):
    return set(re.findall(r"(?<![\w-])--?[a-z][a-z-]*", " ".join(code_spans(words))))


def test_every_command_is_listed():
    """Its options are left to `--help`."""
    listed = re.findall(r"`laff ([a-z-]+)`", COMMANDS.partition("\n## ")[0])
    assert set(listed) == {x.split()[1] for x in commands() if x != "laff"}


def test_no_option_is_named_that_the_commands_lack():
    known = {flag for command in commands().values() for flag in flags_of(command)}
    assert flags_in(COMMANDS + PYTHON) <= known | {"--help"}


@pytest.mark.parametrize("page", PAGES)
def test_commands_in_running_text_exist(page):
    known = commands()
    for span in (x for x in code_spans(prose(page)) if x.startswith("laff ")):
        name = max((x for x in known if f"{span} ".startswith(f"{x} ")), key=len)
        assert name != "laff" or not span.split()[1][0].islower(), span
        assert flags_in(f"`{span}`") <= flags_of(known[name]) | {"--help"}, span


def test_the_python_section_lists_what_is_pinned():
    pins = (ROOT / "tests/released/python.txt").read_text(encoding="utf-8").splitlines()
    pins = [line for line in pins if not line.startswith("#")]
    spans = set(code_spans(PYTHON))
    calls = {line.partition(" -> ")[0] for line in pins if "(" in line}
    assert {x for x in spans if re.match(r"([A-Z]\w+|project)[\w.]*\(", x)} == calls
    fields = {}
    for subject, _, *names in (x.split() for x in pins if " | " in x or " takes " in x):
        fields.setdefault(subject, []).extend(names)
    classes = {match[0] for x in spans if (match := re.match(r"[A-Z]\w+", x))}
    assert classes == set(fields["laff_core"])
    described = set(re.findall(r"\w+", " ".join([*spans, *code_spans(COMMANDS)])))
    described |= set(re.findall(r'"(\w+)":', PAGES["commands.md"].read_text(encoding="utf-8")))
    assert {name for names in fields.values() for name in names} <= described


def test_the_api_page_lists_the_routes(tmp_path):
    def plain(path):
        """The page leaves out what the routes of a table share."""
        path = re.sub(r"\{\w+\}", "{}", path).partition("?")[0]
        return re.sub(r"^/projects/\{\}(?=/)", "", path.removeprefix(PREFIX))

    paths = create_api(tmp_path).openapi()["paths"]
    served = {(method.upper(), plain(path)) for path in paths for method in paths[path]}
    listed = re.findall(r"`(GET|POST) (/\S*)`", prose("api.md"))
    assert {(method, plain(path)) for method, path in listed} == served
