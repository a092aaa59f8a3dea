"""Which worker takes which job. GPUs are declared, since most machines have none."""

import pytest

from laff_core import InputError
from laff_core.host import this_host
from laff_core.jobs import devices
from laff_core.jobs.devices import Device, device_named
from tests.jobs.stand_ins import announce, claim, release, seat

TRANSFORMER = {"recipe": "transformer"}


@pytest.mark.parametrize(
    ("settings", "needs", "on_cpu", "on_first", "on_second"),
    [
        ({}, "any", "cpu", "cuda:0", "cuda:1"),
        (TRANSFORMER, "gpu-preferred", None, "cuda:0", "cuda:1"),
        ({**TRANSFORMER, "device": "cpu"}, "cpu", "cpu", "cpu", "cpu"),
        ({"device": "cuda"}, "cuda", None, "cuda:0", "cuda:1"),
        ({"device": "cuda:1"}, "cuda:1", None, None, "cuda:1"),
        ({"device": "mps"}, "mps", None, None, None),
    ],
)
@pytest.mark.sqlite_only
def test_only_a_fitting_worker_takes_a_job(project, settings, needs, on_cpu, on_first, on_second):
    seats = [announce(project, seat(name)) for name in ("cpu", "cuda:0", "cuda:1")]
    for own, expected in zip(seats, (on_cpu, on_first, on_second), strict=True):
        assert project.jobs.train(settings).needs == needs
        job = claim(project, own)
        assert (job and job.device) == expected
        if job:
            project.jobs.cancel(job.id)
            release(project, job)


def test_a_worker_on_a_mac_trains_the_static_encoder_on_its_cpu(project):
    mac = announce(project, seat("mps"))
    for settings, expected in (({}, "cpu"), (TRANSFORMER, "mps"), ({"device": "mps"}, "mps")):
        project.jobs.train(settings)
        job = claim(project, mac)
        assert job.device == expected
        project.jobs.cancel(job.id)
        release(project, job)


def test_with_no_gpu_worker_a_cpu_trains_a_transformer_unless_a_gpu_began_it(project):
    project.jobs.train(TRANSFORMER)
    on_cpu = claim(project)
    assert on_cpu.device == "cpu"
    release(project, on_cpu)
    waiting = release(project, claim(project, seat("cuda:3")))
    assert claim(project, announce(project, seat())) is None
    assert "`laff worker --device cuda`" in project.jobs.holdup(waiting)
    assert claim(project, seat("cuda:0")).device == "cuda:0"


def test_a_gpu_runs_one_job_at_a_time_even_for_two_workers(project):
    for seed in (1, 2):
        project.jobs.train({**TRANSFORMER, "seed": seed})
    quick = project.jobs.train()
    assert claim(project, seat("cuda:0")).device == "cuda:0"
    beside = claim(project, seat("cuda:0"))
    assert (beside.id, beside.device) == (quick.id, "cpu")
    assert claim(project, seat("cuda:0")) is None
    assert claim(project, seat("cuda:0", host="another")).device == "cuda:0"


@pytest.mark.sqlite_only
def test_the_updates_of_a_project_take_turns(trained_project):
    trained_project.jobs.train(update=True)
    trained_project.jobs.train({"epochs": 1}, update=True)
    assert [bool(claim(trained_project)) for _ in range(2)] == [True, False]


def test_files_outside_the_workspace_are_imported_on_their_own_host(project, tmp_path):
    job = project.jobs.import_files([tmp_path / "mine.jsonl"])
    assert project.jobs.holdup(job).startswith("No worker is running")
    assert claim(project, announce(project, seat())) is None
    assert this_host() in project.jobs.holdup(job)
    here = announce(project, seat(host=this_host()))
    assert project.jobs.holdup(job) is None
    claim(project, here)
    doing = {x.host: [(name, job.kind) for name, job in x.jobs] for x in project.jobs.workers()}
    assert doing == {"elsewhere": [], this_host(): [("default", "import")]}


def test_a_wrong_device_is_refused_with_what_there_is(monkeypatch):
    with pytest.raises(InputError, match="Use auto, cpu, cuda:N or mps"):
        device_named("gpu")
    monkeypatch.setattr(devices, "_has_driver", lambda: False)
    assert device_named("auto").name == "cpu"
    with pytest.raises(InputError, match=r"no device cuda:0. No GPU driver"):
        device_named("cuda:0")

    card = Device("cuda:0", "A test card, 80 GB")
    monkeypatch.setattr(devices, "_has_driver", lambda: True)
    monkeypatch.setattr(devices, "_ask_torch", lambda: [card])
    assert device_named("auto") == device_named("cuda") == card
    with pytest.raises(InputError, match=r"no device cuda:1. It has cuda:0 \(A test card"):
        device_named("cuda:1")


@pytest.mark.gpu
def test_a_real_gpu_is_found():
    import torch

    if not torch.cuda.is_available():
        pytest.skip("There is no GPU.")
    assert torch.cuda.get_device_name(0) in device_named("cuda:0").hardware
