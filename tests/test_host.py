import socket
import subprocess
from types import SimpleNamespace

from laff_core import host
from laff_core.jobs import liveness
from tests.jobs.stand_ins import claim, seat


def test_a_mac_takes_its_own_jobs_on_another_network(project, tmp_path, monkeypatch):
    monkeypatch.setattr(host, "sys", SimpleNamespace(platform="darwin"))
    monkeypatch.setattr(host, "_name_of_this_mac", host._name_of_this_mac.__wrapped__)
    monkeypatch.setattr(subprocess, "check_output", lambda *_, **__: "Reading-Room\n")
    monkeypatch.setattr(liveness, "machine", liveness.machine.__wrapped__)
    monkeypatch.setattr(socket, "gethostname", lambda: "dhcp-17.library.example")
    job = project.jobs.import_files([tmp_path / "mine.jsonl"])
    before = liveness.this_process(project.store.workspace)

    monkeypatch.setattr(socket, "gethostname", lambda: "mac.home.example")
    assert liveness.this_process(project.store.workspace) == before
    assert claim(project, seat(host=before["host"])).id == job.id
    assert before["host"] == "Reading-Room"
