"""Kill LAFF's processes at random points, while clients write corrections over HTTP.

Each kill waits for a stage of an import or a training, and then for a random time. The victim is
frozen, to see where it has got to, and gets SIGKILL. Afterwards every acknowledged correction must
be there, the database must be sound, no import or model may be half there, and the active model
must predict. The seed fixes the victims, stages and delays, but not the machine's own timing.
"""

import argparse
import random
import sys
import threading
import time
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import psutil

from benchmarks.fault_checks import faults
from benchmarks.fault_rig import SETTINGS, Rig, wait_for
from benchmarks.reporting import run, table
from laff_core import LaffError, Project
from laff_core.jobs import folders
from laff_core.jobs.queue import Job
from laff_core.store import bulk_changes, model_files

APP, WORKER, CHILD, COMMAND = "App", "Worker", "Job's process", "Import command"
READING, STORING = "Import, reading", "Import, storing"
STARTING, TRAINING, SAVING = "Training, starting", "Training, learning", "Training, saving"
BETWEEN = "Between jobs"
# The longest wait once a stage has begun, which is about as long as the stage lasts.
SECONDS = {READING: 0.3, STORING: 0.05, STARTING: 2.0, TRAINING: 2.0, SAVING: 0.03}
AIMS = (
    *((COMMAND, STORING), (APP, READING), (CHILD, SAVING), (WORKER, STORING)),
    *((COMMAND, READING), (CHILD, TRAINING), (COMMAND, STORING), (WORKER, READING)),
    *((COMMAND, READING), (WORKER, TRAINING), (COMMAND, STORING), (CHILD, STARTING)),
    *((COMMAND, READING), (APP, TRAINING), (WORKER, STORING), (WORKER, READING)),
    *((COMMAND, STORING), (WORKER, SAVING), (COMMAND, READING), (COMMAND, STORING)),
)


class Kill(NamedTuple):
    victim: str
    stage: str
    delay: float


def plan(kills: int, seed: int) -> list[Kill]:
    chance, aims = random.Random(seed), list(islice(cycle(AIMS), kills))
    chance.shuffle(aims)
    return [Kill(victim, stage, chance.uniform(0, SECONDS[stage])) for victim, stage in aims]


def import_stage(project: Project) -> str | None:
    """Of the newest import, since a killed one stays on record until it is tidied up."""
    with project.store.read() as db:
        changes = bulk_changes.of_project(db, project.store.id)
    return None if not changes else READING if changes[-1].stage == "reading" else STORING


def job_stage(project: Project, job: Job) -> str | None:
    if job.state != "running":
        return None
    if job.kind == "import":
        return import_stage(project)
    if (folders.folder_of(project.store, job) / model_files.DRAFTS).exists() or job.result:
        return SAVING
    return TRAINING if job.fraction > 0.02 else STARTING


class Killer:
    def __init__(self, rig: Rig) -> None:
        self.landed: Counter[tuple[str, str]] = Counter()
        self._rig, self._jobs = rig, rig.project.jobs
        self._hit: set[tuple[int, int]] = set()
        self._turn, self._failed = threading.Lock(), threading.Event()

    def carry_out(self, kills: Sequence[Kill]) -> None:
        try:
            for kill in kills:
                strike = self._strike_command if kill.victim == COMMAND else self._strike_server
                while not self._failed.is_set() and not strike(kill):
                    pass
        except BaseException:
            self._failed.set()
            raise

    def _strike_command(self, kill: Kill) -> bool:
        project = self._rig.other
        wait_for("the last import to be tidied up", lambda: not import_stage(project), 0.1)
        process = self._rig.start_import()

        def is_due() -> bool:
            return process.poll() is not None or import_stage(project) == kill.stage

        wait_for("an import", is_due, 0.01)
        time.sleep(kill.delay)
        if process.poll() is None:
            return self._strike(kill, process, lambda: import_stage(project))
        if process.returncode:
            raise LaffError(f"An import command ended with status {process.returncode}.")
        self._rig.imported_by_command += 1
        return False

    def _strike_server(self, kill: Kill) -> bool:
        project, kind = self._rig.project, "import" if kill.stage in (READING, STORING) else "train"

        def due() -> Job | None:
            waiting = self._jobs.unfinished(kind)
            if not waiting:
                self._rig.queue_import() if kind == "import" else self._jobs.train(SETTINGS)
            fresh = (job for job in waiting if (job.id, job.attempt) not in self._hit)
            return next((job for job in fresh if job_stage(project, job) == first), None)

        first = TRAINING if kill.stage == SAVING else kill.stage
        job = wait_for(first.lower(), due, 0.02 if kind == "import" else 0.1)
        self._hit.add((job.id, job.attempt))
        try:
            victim = self._process(kill.victim, job)
        except psutil.NoSuchProcess:
            return False
        if kill.stage == SAVING:
            # It is over too soon for the database to tell of it.
            own = folders.folder_of(project.store, job)
            drafts = own / model_files.DRAFTS
            wait_for("saving", lambda: drafts.exists() or not own.exists(), 0.002)
        time.sleep(kill.delay)
        return victim is not None and self._strike(
            kill, victim, lambda: job_stage(project, self._jobs.get(job.id))
        )

    def _process(self, victim: str, job: Job) -> psutil.Process | None:
        worker = psutil.Process((job.worker or {})["pid"])
        if victim == CHILD:
            return next((x for x in worker.children() if str(job.id) in x.cmdline()[-2:-1]), None)
        return worker if victim == WORKER else self._rig.app

    def _strike(self, kill: Kill, victim: psutil.Process, where: Callable[[], str | None]) -> bool:
        try:
            victim.suspend()
            try:
                stage = where() or BETWEEN
            finally:
                victim.kill()
        except psutil.NoSuchProcess:
            return False
        if kill.victim == APP:
            victim.wait()
            self._rig.start_app()
        with self._turn:
            self.landed[kill.victim, stage] += 1
            number = self.landed.total()
        print(f"Kill {number}: {kill.victim}, at {stage.lower()}", file=sys.stderr)
        check(self._rig, f"After kill {number}")
        return True


def check(rig: Rig, when: str) -> None:
    if found := faults(rig):
        raise LaffError(f"{when}: {' '.join(found)}")


def settle(rig: Rig) -> None:
    """Left alone, every job ends, and nothing remains of the killed ones."""
    project = rig.project
    wait_for("the last jobs", lambda: not project.jobs.unfinished(), 0.2)

    def is_tidy() -> bool:
        unrecorded = len(list(project.store.folder.glob("models/*"))) - len(project.models.all())
        left = any(project.workspace.glob("projects/*/scratch/*"))
        return not (unrecorded or left or import_stage(project) or import_stage(rig.other))

    wait_for("the worker to tidy up", is_tidy, 0.2)
    check(rig, "At the end")


def report(rig: Rig, landed: Counter[tuple[str, str]], seconds: float) -> str:
    stages, jobs = [*SECONDS, BETWEEN], rig.project.jobs.recent(limit=100_000)
    rows = [[x, *(str(landed[x, y]) for y in stages)] for x in (APP, WORKER, CHILD, COMMAND)]
    resumed = [job for job in jobs if job.interruption and job.state == "done"]
    figures = {
        "Kills, each followed by all checks": landed.total(),
        "Corrections acknowledged, and all kept": len(rig.acknowledged),
        "Jobs that finished after an interruption": len(resumed),
        "Jobs that gave up after three crashes": sum(job.state == "failed" for job in jobs),
        "Models published": len(rig.project.models.all()) - 1,
        "Seconds": round(seconds),
    }
    totals = table(["", "Count"], ([name, f"{value:,}"] for name, value in figures.items()))
    return f"{table(['Killed', *stages], rows)}\n\n{totals}"


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--clients", type=int, default=3)
    parser.add_argument("--documents", type=int, default=500, help="in each import")
    parser.add_argument("--keep", type=Path, help="a new folder for the workspace and the log")
    options = parser.parse_args(arguments)
    kills = plan(options.kills, options.seed)
    tracks = [[x for x in kills if (x.victim == COMMAND) == side] for side in (True, False)]
    with (
        TemporaryDirectory() as scratch,
        closing(Rig(options.keep or Path(scratch), options.documents)) as rig,
    ):
        started, killer = time.monotonic(), Killer(rig)
        rig.start_app()
        rig.start_clients(options.clients, options.seed)
        wait_for("a first correction", lambda: rig.acknowledged or rig.refusals, 0.2)
        with ThreadPoolExecutor() as pool:
            list(pool.map(killer.carry_out, tracks))
        settle(rig)
        print(report(rig, killer.landed, time.monotonic() - started))


if __name__ == "__main__":
    run(main)
