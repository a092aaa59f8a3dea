import inspect
import io
import re
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import get_type_hints

import pytest

from laff_core import Document, Label, Project
from laff_core.auth import guard, permissions
from laff_core.auth.guard import guarded
from laff_core.auth.inputs import SERVER_SETTINGS
from laff_core.auth.visitor import Visitor
from laff_core.errors import ForbiddenError, InputError, NotFoundError
from laff_core.jobs.kinds import KINDS
from laff_core.research.experiments.plan import Setup
from laff_core.roles import covers, required_role
from laff_core.samples.service import DEMO, EURLEX57K
from laff_core.services.curation.corrections.service import Edit
from tests import corpora
from tests.team import add_team, handle

ROOT = Path(__file__).parents[2]
SHELLS = [*ROOT.glob("pages/**/*.py"), *ROOT.glob("laff_core/api/*.py")]
SERVICES = {
    name: get_type_hints(x.func)["return"]
    for name, x in vars(Project).items()
    if isinstance(x, cached_property)
}
MEMBERS = {("", "name"): "viewer", ("", "workspace"): "viewer"} | {
    (service, name): role
    for service, owner in {"": Project, **SERVICES}.items()
    for name, method in vars(owner).items()
    if (role := required_role(method))
}


@pytest.fixture
def accounts(trained_project):
    return add_team(trained_project.workspace)


@pytest.fixture
def as_role(trained_project, accounts):
    return lambda role: handle(trained_project, accounts, role)


def member(project, service, name):
    return getattr(getattr(project, service) if service else project, name)


def test_every_member_refuses_every_lower_role_and_those_with_no_login(trained_project, accounts):
    handles = {role: handle(trained_project, accounts, role) for role in ("viewer", "curator")}
    handles[None] = guarded(trained_project, Visitor(accounts, accounts.logged_in, "made up"))
    for (service, name), needed in MEMBERS.items():
        for role, project in handles.items():
            if role is None or not covers(role, needed):
                with pytest.raises(ForbiddenError, match="your role is" if role else "Log in"):
                    member(project, service, name)()


def test_a_method_that_declares_no_role_is_refused_even_to_an_admin(as_role):
    admin = as_role("admin")
    for service, name in (
        ("", "train"),
        ("", "store"),
        ("jobs", "run"),
        ("exports", "save"),
        ("models", "derived"),
    ):
        with pytest.raises(ForbiddenError, match="No role"):
            member(admin, service, name)
    for kind in KINDS.keys() - permissions.JOBS.keys():
        with pytest.raises(ForbiddenError, match="No role"):
            admin.jobs.submit(kind, {"paths": ["laff.db"]})
    assert not hasattr(admin.documents, "_store")


def test_all_that_pages_and_routes_call_declares_a_role():
    calls = re.compile(rf"project\.({'|'.join(SERVICES)})\.([a-z_]+)")
    for path in SHELLS:
        code = re.sub(r"(?m)^from .*", "", path.read_text(encoding="utf-8"))
        assert set(calls.findall(code)) <= MEMBERS.keys(), path
        assert set(re.findall(r'\.submit\("(\w+)"', code)) <= permissions.JOBS.keys(), path


def test_nothing_else_declares_a_role():
    code = "".join(path.read_text(encoding="utf-8") for path in SHELLS)
    called = set(re.findall(r"\.([a-z_]+)", code))
    assert [member for member in MEMBERS if member[1] not in called] == []


def test_pages_and_routes_have_no_way_round_the_handle():
    ways = re.compile(r"Project\.open|Project\(|Workspace\(|laff_core\.distributed")
    found = {path.name for path in SHELLS if ways.search(path.read_text(encoding="utf-8"))}
    assert found == {"session.py", "projects.py"}


def test_a_check_cannot_come_loose_from_its_method():
    offered = {vars(SERVICES[service])[name] for service, name in MEMBERS if service}
    assert guard._CHECKS.keys() <= offered
    with pytest.raises(TypeError, match="no parameter file"):
        guard._checks(SERVICES["imports"].model, "file")


def test_every_method_that_takes_a_path_has_a_check():
    takers = {
        method.__qualname__
        for method in (vars(SERVICES[service])[name] for service, name in MEMBERS if service)
        if method not in guard._CHECKS
        and any("Path" in str(x.annotation) for x in inspect.signature(method).parameters.values())
    }
    # It deletes only what is an upload.
    assert takers == {"Imports.discard_uploads"}


def test_a_sample_is_set_up_from_uploads_alone(as_role, tmp_path):
    with pytest.raises(InputError, match="Only uploaded files"):
        as_role("admin").samples.set_up(EURLEX57K, [tmp_path])


def test_a_sample_queues_its_import_and_then_a_training(project):
    assert project.samples.started() == []
    project.samples.set_up(DEMO)
    assert project.samples.started() == [DEMO]
    assert [job.kind for job in project.jobs.unfinished()] == ["warm-up", "demo", "train"]


def test_a_callback_writes_in_the_accounts_name_until_its_project_is_deleted(
    as_role, trained_project
):
    curator = as_role("curator")
    retire, submit = curator.vocabulary.retire, curator.jobs.submit
    retire("honey")
    assert curator.history.timeline().rows[0].user == submit("map").user == "curator-1"
    trained_project.delete()
    Project.open(trained_project.workspace, trained_project.name, create=True)
    with pytest.raises(NotFoundError, match="has been deleted"):
        retire("wine")
    with pytest.raises(NotFoundError, match="has been deleted"):
        submit("map")


def test_a_callback_is_checked_when_it_runs(accounts, as_role):
    rename = as_role("curator").vocabulary.rename
    rename("honey", "bee honey")
    accounts.set_role("curator-1", "viewer")
    with pytest.raises(ForbiddenError):
        rename("honey", "comb honey")
    assert as_role("viewer").vocabulary.name("honey") == "bee honey"


def test_corrections_carry_the_accounts_name_however_another_is_passed(as_role):
    curator, admin = as_role("curator"), as_role("admin")
    edit = Edit("add", "inbox-1", None, ["honey"])
    [first] = admin.corrections.record([edit], "curator-1")
    assert curator.corrections.record([Edit("undo", "")], "admin-1") == []
    curator.corrections.record([replace(edit, document="inbox-2")], user="admin-1")
    curator.corrections.revert(first.group)
    names = [entry.user for entry in curator.corrections.history().rows]
    assert names == ["curator-1", "curator-1", "admin-1"]
    assert curator.corrections.history(user="admin-1").total == 1


def test_a_curator_imports_into_the_inbox_alone(as_role):
    curator, old = as_role("curator"), corpora.documents("train", 1)[0]
    counts = curator.documents.counts()
    new = Document("new", "", "Hives stand by the river.")
    for documents, labels in (
        ([replace(new, labels=("honey",))], ()),
        ([new, replace(old, text="Rewritten.", labels=None)], ()),
        ([replace(corpora.documents("inbox", 1)[0], labels=("honey",))], ()),
        ([new], [Label("wax", "wax")]),
    ):
        with pytest.raises(ForbiddenError, match="only add to the inbox"):
            curator.imports.add(documents, labels, inbox_only=False)
    assert curator.documents.counts() == counts
    assert curator.imports.add([new, replace(old, labels=None)]).added == 1

    path = curator.imports.keep_upload("a.jsonl", b'{"id": "a", "text": "A.", "labels": ["honey"]}')
    assert "only add to the inbox" in curator.imports.preview([path]).refusal
    assert curator.imports.preview([path], ignore_labels=True).refusal is None
    assert curator.jobs.import_files([path]).params["inbox_only"]
    assert as_role("admin").imports.run([path]).splits.keys() <= {"train", "dev", "test"}


def test_only_a_curator_counts_documents_as_exported(as_role):
    with pytest.raises(ForbiddenError):
        as_role("viewer").exports.write("documents", io.BytesIO(), unexported=True)
    assert as_role("viewer").exports.write("documents", io.BytesIO(), again=True) == []
    assert as_role("curator").exports.write("documents", io.BytesIO(), unexported=True) == []


def test_a_job_is_started_and_cancelled_by_the_role_that_it_needs(as_role):
    viewer, curator, admin = map(as_role, ("viewer", "curator", "admin"))
    for kind, needed in permissions.JOBS.items():
        if needed != "viewer":
            with pytest.raises(ForbiddenError):
                (curator if needed == "admin" else viewer).jobs.submit(kind)
    for settings in ({"epochs": 900}, {"recipe": "transformer"}):
        with pytest.raises(ForbiddenError):
            curator.jobs.train(settings)
        with pytest.raises(ForbiddenError):
            curator.jobs.submit("train", {"settings": settings, "update": False})
    for job in (viewer.jobs.submit("map"), curator.jobs.train(update=True)):
        curator.jobs.cancel(job.id)
    long = admin.jobs.train({"epochs": 900})
    with pytest.raises(ForbiddenError):
        curator.jobs.cancel(long.id)
    assert [job.id for job in viewer.jobs.unfinished()] == [long.id]


def test_not_even_an_admin_names_a_file_on_the_server(as_role, tmp_path):
    admin = as_role("admin")
    outside = corpora.write_documents(tmp_path / "private.jsonl")
    upload = admin.imports.keep_upload("../../private.jsonl", b"")
    assert upload.resolve().parents[1].name == "uploads"
    for path in (outside, str(outside), upload.parent / ".." / ".." / ".." / ".." / "laff.db"):
        for call in (admin.imports.run, admin.imports.preview, admin.jobs.import_files):
            for arguments in ([[upload, path]], [[upload], path]):
                with pytest.raises(InputError, match="Only uploaded files"):
                    call(*arguments)
        for call in (admin.imports.model, admin.imports.corrections):
            with pytest.raises(InputError, match="Only uploaded files"):
                call(path)
    with pytest.raises(InputError, match="laff export"):
        admin.exports.model(tmp_path / "model.laff")


def test_an_encoder_is_never_a_path_or_an_address(as_role, tmp_path, monkeypatch):
    admin = as_role("admin")
    monkeypatch.chdir(tmp_path)
    (tmp_path / "models" / "bert").mkdir(parents=True)
    paths = [str(tmp_path), "models/bert", " models ", "../x", "./x", "~/x", "C:\\x", "a/b/c"]
    for encoder in (*paths, "https://models.example/bert", "hf://a/b"):
        params = {"settings": {"encoder": encoder}, "update": False}
        for call, arguments in (
            (admin.jobs.train, [params["settings"]]),
            (admin.jobs.is_long, [params]),
            (admin.experiments.remaining, [Setup("noise", settings=params["settings"])]),
            *((admin.jobs.submit, [kind, params]) for kind in ("train", "estimate", "experiment")),
        ):
            with pytest.raises(InputError, match="as Hugging Face does"):
                call(*arguments)
    assert admin.jobs.unfinished() == []
    assert admin.jobs.train({"encoder": "xlnet/xlnet-base-cased"}).state == "queued"
    assert not SERVER_SETTINGS, "Say in inputs.py whether a browser may give the new setting."


def test_a_model_file_cannot_bring_a_path_with_it(trained_project, tmp_path, monkeypatch):
    info = trained_project.models.get()
    altered = replace(info, settings={**info.settings, "encoder": str(tmp_path)})
    with monkeypatch.context() as patch:
        patch.setattr(type(trained_project.models), "get", lambda *_: altered)
        trained_project.exports.model(packed := io.BytesIO())
    other = Project.open(trained_project.workspace, "other", create=True)
    imported = other.imports.model(other.imports.keep_upload("m.laff", packed.getvalue()))
    assert imported.settings["encoder"] == "auto"
