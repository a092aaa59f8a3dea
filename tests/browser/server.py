"""A real `laff serve` on a free loopback port."""

import os
import re
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from urllib.parse import urlencode

LAFF = (sys.executable, "-m", "laff_core")
READY = re.compile(r"LAFF is at \S+:(\d+) ")


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_until(condition, what, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"Gave up waiting for {what}."
        time.sleep(0.1)
    return result


class Server:
    """Serves `workspace` while in a `with` block, and keeps its port over a restart."""

    def __init__(self, workspace, *arguments, command="serve", program=LAFF, env=None):
        self.workspace = Path(workspace)
        # The server takes a free port itself, so that nothing else can take it in between.
        self.port = 0
        self.process = None
        self._env = env or {}
        self._command = [
            *program,
            command,
            *("--workspace", str(workspace), "--no-browser"),
            *arguments,
        ]

    def __enter__(self):
        self._folder = tempfile.TemporaryDirectory()
        self._log = Path(self._folder.name, "server.log")
        self.start()
        return self

    def __exit__(self, *error):
        self.stop()
        self._folder.cleanup()

    @property
    def log(self):
        return self._log.read_text(encoding="utf-8")

    def url(self, page="", **params):
        query = f"?{urlencode(params)}" if params else ""
        return f"http://127.0.0.1:{self.port}/{page}{query}"

    def start(self):
        def ready():
            assert self.process.poll() is None, f"The server stopped:\n{self.log}"
            return READY.findall(self.log)[starts:]

        folder = self._folder.name
        with self._log.open("a") as log:
            starts = len(READY.findall(self.log))
            # With no hub and no cache, training is the same on every machine, and fetches nothing.
            bare = {"HF_HUB_OFFLINE": "1", "HF_HOME": folder, "LAFF_CACHE": folder}
            env = {**os.environ, **bare, **self._env}
            # Away from the checkout, so that nothing is found there by accident.
            command = [*self._command, "--port", str(self.port)]
            self.process = subprocess.Popen(command, stdout=log, stderr=log, env=env, cwd=folder)
        try:
            self.port = int(wait_until(ready, "the server to start")[0])
        except BaseException:
            self.stop()
            raise

    def stop(self):
        self.process.terminate()
        try:
            self.process.wait(60)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()
            raise

    def restart(self):
        self.stop()
        self.start()
