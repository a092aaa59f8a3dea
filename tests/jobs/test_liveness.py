"""Who counts as dead. The watcher's own clock is turned by hand."""

import subprocess
import sys
from datetime import timedelta

import psutil
import pytest

from laff_core import watchdog
from laff_core.child_process import ChildProcess
from laff_core.jobs import liveness
from laff_core.jobs.devices import cpu
from laff_core.jobs.matching import WorkerIdentity
from laff_core.store import jobs
from tests.jobs.stand_ins import announce, claim, eventually, seat


@pytest.fixture
def clock(monkeypatch):
    now = [0.0]
    monkeypatch.setattr(watchdog, "monotonic", lambda: now[0])
    return now


@pytest.fixture
def watch(project, clock):
    """Looks `times` times, `every` seconds apart."""
    watching = liveness.LeaseMonitor(project.store.workspace)

    def look(times, every=3):
        for _ in range(times):
            clock[0] += every
            with project.store.write() as db:
                watching.look(db)

    return look


@pytest.fixture
def stopped():
    with psutil.Popen([sys.executable, "-S", "-c", "input()"], stdin=subprocess.PIPE) as process:
        process.suspend()
        eventually(lambda: process.status() == psutil.STATUS_STOPPED)
        yield process
        if process.poll() is None:
            process.kill()


def seat_of(project, process):
    own = liveness.this_process(project.store.workspace)
    return WorkerIdentity({**own, "pid": process.pid, "started": process.create_time()}, cpu())


def beat(project, job, hours=0, **columns):
    with project.store.write() as db:
        moment = jobs.clock(db) + timedelta(hours=hours)
        jobs.change(db, job, ["running"], heartbeat_at=moment, **columns)


def test_a_silent_worker_loses_its_job_and_its_place(project, watch):
    id = project.jobs.submit("plot").id
    claim(project, announce(project, seat()))
    watch(15)
    assert (project.jobs.get(id).state, len(project.jobs.workers())) == ("running", 1)
    watch(10)
    job = project.jobs.get(id)
    assert (job.state, job.interruption) == ("queued", "its worker stopped responding")
    assert project.jobs.workers() == []


@pytest.mark.parametrize("hours", [-9, 9])
def test_a_heartbeat_counts_whatever_time_it_names(project, watch, hours):
    project.jobs.submit("plot")
    job = claim(project)
    for _ in range(8):
        beat(project, job, hours)
        watch(3)
    assert project.jobs.get(job.id).state == "running"
    watch(22)
    assert project.jobs.get(job.id).state == "queued"


def test_a_sleep_or_an_outage_is_not_silence(project, watch):
    project.jobs.submit("plot")
    job = claim(project)
    beat(project, job, hours=-8)
    watch(1)
    watch(1, every=8 * 3600)
    watch(2)
    assert project.jobs.get(job.id).state == "running"


def test_a_stopped_worker_on_this_machine_loses_its_job_but_a_command_does_not(
    project, watch, stopped
):
    frozen = announce(project, seat_of(project, stopped))
    for number in range(2):
        project.jobs.submit("plot", {"number": number})
    queued, command = claim(project, frozen), claim(project, frozen)
    beat(project, command, hours=-1, foreground=True)
    assert [worker.state for worker in project.jobs.workers()] == ["not responding"]
    watch(60)
    assert [project.jobs.get(job.id).state for job in (queued, command)] == ["queued", "running"]
    stopped.kill()
    assert "Run it again" in eventually(lambda: project.jobs.get(command.id).error)


def test_a_worker_that_is_too_busy_for_a_heartbeat_keeps_its_job(project, watch):
    project.jobs.submit("plot")
    this = psutil.Process()
    job = claim(project, seat_of(project, this))
    for _ in range(8):
        before = watchdog.cpu_seconds(this)
        while watchdog.cpu_seconds(this) == before:
            pass
        watch(4)
    assert project.jobs.get(job.id).state == "running"


def test_a_parent_sees_that_its_child_has_hung_and_leaves_none(clock):
    with ChildProcess([sys.executable, "-S", "-c", "input()"]) as child:
        process, answers = psutil.Process(child.pid), []
        process.suspend()
        eventually(lambda: process.status() == psutil.STATUS_STOPPED)
        for step in (0, 3600, *[1] * 60):
            clock[0] += step
            answers.append(child.has_hung())
    assert (any(answers[:50]), answers[-1]) == (False, True)
    assert not process.is_running()
