"""What the fault test kills: a server with its clients, and imports. It notes what they confirm."""

import json
import random
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from http.client import HTTPException
from itertools import count
from pathlib import Path
from typing import Any, TypeVar
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

import psutil

from benchmarks.generated import Corpus
from laff_core import LaffError, Project

T = TypeVar("T")

LAFF = (sys.executable, "-m", "laff_core")
SETTINGS = {"encoder": "corpus", "epochs": 2}
LABELS, TRAINING_DOCUMENTS = 30, 24
PATIENCE_SECONDS = 600
_DIRECT = build_opener(ProxyHandler({}))


def wait_for(what: str, find: Callable[[], T | None], pause: float = 0.02) -> T:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (found := find()):
        if time.monotonic() > deadline:
            raise LaffError(f"Gave up waiting for {what}.")
        time.sleep(pause)
    return found


class Rig:
    """Jobs import into `project`, and commands into `other`. Both put all in the test split."""

    def __init__(self, folder: Path, documents: int) -> None:
        self.project = Project.open(folder / "workspace", create=True)
        self.other = Project.open(folder / "workspace", "other", create=True)
        # The keys of confirmed corrections, and the server's answers that were no confirmation.
        self.acknowledged: list[str] = []
        self.refusals: list[str] = []
        self.imported_by_command = 0
        self._folder, self._numbers = folder, count(1)
        self._over = threading.Event()
        self._clients: list[threading.Thread] = []
        self._started: list[psutil.Popen] = []
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self._port = probe.getsockname()[1]

        corpus, sample = Corpus(LABELS), folder / "sample.jsonl"
        corpus.write_labels(folder / "labels.tsv")
        corpus.write_documents(sample, 2 * max(documents, TRAINING_DOCUMENTS))
        labelled = [x for x in map(json.loads, sample.read_text().splitlines()) if "labels" in x]
        self.rows, self._taught = labelled[:documents], labelled[:TRAINING_DOCUMENTS]
        sample.write_text("\n".join(map(json.dumps, self._taught)))
        self.other.imports.run(vocabulary=folder / "labels.tsv")
        self.project.imports.run(sample, folder / "labels.tsv", split="train")
        self.project.train(SETTINGS)

    def start_app(self) -> None:
        self.app = self._start("serve", "--no-browser", "--port", str(self._port))

    def start_import(self) -> psutil.Popen:
        where = ("--project", self.other.name, "--split", "test")
        return self._start("import", str(self._new_file()), *where)

    def queue_import(self) -> None:
        path = self._new_file()
        upload = self.project.imports.keep_upload(path.name, path.read_bytes())
        self.project.jobs.import_files([upload], split="test")

    def start_clients(self, clients: int, seed: int) -> None:
        for number in range(clients):
            self._clients.append(threading.Thread(target=self._correct, args=[f"{seed}-{number}"]))
            self._clients[-1].start()

    def post(self, route: str, body: dict[str, Any]) -> dict[str, Any] | None:
        """None if the server is down, or refuses."""
        address = f"http://127.0.0.1:{self._port}/v1/projects/{self.project.name}/{route}"
        request = Request(address, json.dumps(body).encode(), {"Content-Type": "application/json"})
        try:
            with _DIRECT.open(request, timeout=PATIENCE_SECONDS) as answer:
                return json.load(answer)
        except HTTPError as error:
            self.refusals.append(f"{route}: {error.code} {error.read().decode()}")
        except (OSError, HTTPException):
            pass
        return None

    def close(self) -> None:
        self._over.set()
        for process in self._started:
            if process.poll() is None:
                family = process.children(recursive=True)
                process.terminate()
                for survivor in psutil.wait_procs([process, *family], 20)[1]:
                    with suppress(psutil.NoSuchProcess):
                        survivor.kill()
        for client in self._clients:
            client.join()
        self.project.close()
        self.other.close()

    def _start(self, *arguments: str) -> psutil.Popen:
        command = [*LAFF, *arguments, "--workspace", str(self.project.workspace)]
        with (self._folder / "output.log").open("a") as log:
            self._started.append(psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=log))
        return self._started[-1]

    def _new_file(self) -> Path:
        """Each has the same number of documents, all with new ids."""
        number = next(self._numbers)
        rows = (row | {"id": f"file{number}-{row['id']}"} for row in self.rows)
        path = self._folder / f"file{number}.jsonl"
        path.write_text("\n".join(map(json.dumps, rows)))
        return path

    def _correct(self, name: str) -> None:
        """As the reader does, it sends an edit again under the same key until it is confirmed."""
        chance = random.Random(name)
        for number in count():
            edit = {
                "key": f"{name}-{number}",
                "action": chance.choice(["add", "reject"]),
                "document": chance.choice(self._taught)["id"],
                "labels": [f"L{chance.randrange(LABELS)}"],
            }
            while not self.post("corrections", {"edits": [edit]}):
                if self._over.wait(0.2):
                    return
            self.acknowledged.append(edit["key"])
            if self._over.wait(chance.uniform(0, 0.6)):
                return
