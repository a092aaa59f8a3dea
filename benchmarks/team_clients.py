"""Clients that write corrections over HTTP, on an idle server or a busy one."""

import gzip
import json
import random
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from http.client import HTTPConnection, HTTPException
from itertools import count, islice
from pathlib import Path
from urllib.parse import quote
from uuid import uuid4

from laff_core import Project
from laff_core.errors import LaffError
from tests.browser.server import Server

# The clients share this many documents, so that they meet on some segments.
DOCUMENTS = 1000
LOOK_SECONDS = 0.1


@dataclass
class Outcome:
    """`seconds` has each request's time, and `overlapped` counts those made during both jobs."""

    seconds: list[float] = field(default_factory=list)
    acknowledged: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    overlapped: int = 0
    conflicts: int = 0
    lost: int = 0
    elapsed: float = 0
    imported: int = 0


class Crowd:
    """Each client sends its next correction as soon as the last one is answered."""

    def __init__(self, server: Server, project: Project, clients: int) -> None:
        self._server, self._project, self._clients = server, project, clients
        self._labels = [label.id for label in project.vocabulary.labels()]
        states = list(islice(project.documents.states(), DOCUMENTS))
        self._places = [(x.example.id, span) for x in states for span in x.example.spans]
        self._lock = threading.Lock()
        self._both_at_work = False

    def when_idle(self, corrections: int) -> Outcome:
        outcome = Outcome()
        return self._run(outcome, lambda: len(outcome.seconds) >= corrections)

    def when_busy(
        self, corrections: int, source: Path, train: Callable[[threading.Event], object]
    ) -> Outcome:
        """Go on until that many have overlapped both, and one import has run from start to end.

        Whenever the import or the training ends before that, it is started again. `train` is
        given an event that asks it to stop.
        """
        outcome, stop = Outcome(), threading.Event()

        def keep_training() -> None:
            while not stop.is_set():
                train(stop)

        with ThreadPoolExecutor() as pool:
            work = [pool.submit(keep_training)]
            try:
                while not (self._running("train") or work[0].done()):
                    time.sleep(LOOK_SECONDS)
                work.append(pool.submit(self._keep_importing, source, outcome, stop))

                def enough() -> bool:
                    done = outcome.imported and outcome.overlapped >= corrections
                    return bool(done) or any(future.done() for future in work)

                self._run(outcome, enough)
            finally:
                stop.set()
            for future in work:
                future.result()
        return outcome

    def _running(self, kind: str) -> bool:
        return any(job.state == "running" for job in self._project.jobs.unfinished(kind))

    def _keep_importing(self, source: Path, outcome: Outcome, stop: threading.Event) -> None:
        jobs = self._project.jobs
        for number in count(1):
            path = self._project.imports.keep_upload("documents.jsonl", b"")
            with path.open("w") as file:
                file.writelines(_with_new_ids(source, f"import-{number}-"))
            job = jobs.import_files([path], split="train")
            while not (job := jobs.get(job.id)).finished:
                self._both_at_work = job.state == "running" and self._running("train")
                if stop.wait(LOOK_SECONDS):
                    jobs.cancel(job.id)
                    return
            self._both_at_work = False
            if job.state != "done":
                raise LaffError(f"The import failed: {job.error}")
            outcome.imported += job.result["added"]

    def _run(self, outcome: Outcome, enough: Callable[[], bool]) -> Outcome:
        before, start = self._project.corrections.history().total, time.perf_counter()
        with ThreadPoolExecutor(self._clients) as pool:
            list(pool.map(lambda x: self._client(x, outcome, enough), range(self._clients)))
        outcome.elapsed = time.perf_counter() - start
        added = self._project.corrections.history().total - before
        stored = {entry.key for entry in self._project.corrections.history(limit=added).rows}
        outcome.lost = len(set(outcome.acknowledged) - stored)
        return outcome

    def _client(self, number: int, outcome: Outcome, enough: Callable[[], bool]) -> None:
        path = f"/v1/projects/{quote(self._project.name, safe='')}/corrections"
        headers = {"Content-Type": "application/json", "LAFF-User": f"client-{number + 1}"}
        connection = HTTPConnection("127.0.0.1", self._server.port, timeout=300)
        chance = random.Random(f"{number} {self._project.corrections.last()}")
        while not enough():
            edit = _edit(chance, self._places, self._labels)
            overlaps, start, error = self._both_at_work, time.perf_counter(), None
            try:
                connection.request("POST", path, json.dumps({"edits": [edit]}).encode(), headers)
                response = connection.getresponse()
                body = response.read()
                error = None if response.status == 200 else f"{response.status} {body.decode()}"
            except (OSError, HTTPException) as failure:
                error = repr(failure)
                connection.close()
            with self._lock:
                outcome.seconds.append(time.perf_counter() - start)
                outcome.overlapped += overlaps and self._both_at_work
                if error:
                    outcome.errors.append(error)
                else:
                    outcome.acknowledged.append(edit["key"])
                    outcome.conflicts += bool(json.loads(body)["conflicts"])
        connection.close()


def _edit(chance: random.Random, places: Sequence[tuple], labels: Sequence[str]) -> dict:
    document, span = chance.choice(places)
    action = chance.choice(["accept", "reject", "confirm", "noise"])
    edit = {"action": action, "document": document, "labels": [chance.choice(labels)]}
    return {**edit, **span._asdict(), "key": uuid4().hex}


def _with_new_ids(source: Path, prefix: str) -> Iterator[str]:
    with (gzip.open if source.suffix == ".gz" else open)(source, "rt", encoding="utf-8") as lines:
        for row in map(json.loads, lines):
            yield json.dumps({**row, "id": f"{prefix}{row['id']}"}) + "\n"
