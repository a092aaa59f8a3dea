"""As much of a shell as the docs' examples need. `laff` runs in this process, which is quicker."""

import re
import shlex
import shutil
import socket
import subprocess
import threading
from contextlib import contextmanager
from pathlib import Path
from string import Template

import pytest
import uvicorn
from starlette.responses import Response

from laff_core.api.access import Access
from laff_core.api.server import with_api
from tests.browser.server import wait_until
from tests.cli.running import commands, run

USUAL_ADDRESS = "127.0.0.1:8501"
PASSWORD = "a reader's password"


def statements(code):
    """A block's commands. One goes on after a backslash, or while a quote is open."""
    pending = ""
    for line in code.replace("\\\n", " ").splitlines(keepends=True):
        pending += line
        try:
            words = shlex.split(pending, comments=True)
        except ValueError:
            continue
        if words:
            yield pending.strip()
        pending = ""
    assert not pending, f"A quote is never closed: {pending}"


def parse(words):
    """Have the real command check these arguments, and run nothing."""
    known = commands()
    name = max((x for x in known if words[: len(x.split())] == x.split()), key=len)
    assert name != "laff", f"There is no such command: {words}"
    known[name].make_context(name, words[len(name.split()) :]).close()


@contextmanager
def serving(workspace):
    """The API without the app or a worker, on a free port. Gives its address."""
    app = with_api(Response(status_code=404), workspace, Access())
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, lifespan="off"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            wait_until(lambda: server.started, "the API")
            yield f"127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()


class Shell:
    """Works in the current folder. Python's examples see its variables too."""

    def __init__(self, monkeypatch):
        self.variables = {}
        self.address = None
        self._monkeypatch = monkeypatch

    def python(self, code):
        exec(self._addressed(code), self.variables)

    def run(self, statement):
        """Gives what it printed, and fails if it did."""
        if match := re.fullmatch(r"(\w+)=\$\((.+)\)", statement):
            self.variables[match[1]] = self.run(match[2]).strip()
            return ""
        words = shlex.split(self._addressed(statement), comments=True)
        match [Template(word).substitute(self.variables) for word in words]:
            case ["export", setting]:
                self._monkeypatch.setenv(*setting.split("=", 1))
            case [setting] if "=" in setting:
                self.variables.update([setting.split("=", 1)])
            case ["laff", *arguments, ">", file]:
                assert Path(file).write_text(_laff(arguments), encoding="utf-8"), statement
            case ["laff", *arguments]:
                return _laff(arguments)
            case ["curl", *arguments]:
                return self._curl(arguments)
            case _:
                pytest.fail(f"Teach Shell to run this, or list it in NOT_RUN: {statement}")
        return ""

    def _addressed(self, code):
        assert self.address or USUAL_ADDRESS not in code, "List this page in SERVED."
        return code.replace(USUAL_ADDRESS, self.address or "")

    def _curl(self, arguments):
        [url] = (x for x in arguments if x.startswith("http"))
        assert url.startswith(f"http://{self.address}/"), url
        command = ["curl", "--disable", "--noproxy", "*", "-sS", "--fail-with-body", *arguments]
        done = subprocess.run(command, capture_output=True, text=True, timeout=120)
        assert done.returncode == 0, f"{url}: {done.stderr} {done.stdout}"
        return done.stdout


def has_curl():
    """`--json` came with curl 7.82."""
    probe = ["curl", "--json", "{}", "--version"]
    return shutil.which("curl") and not subprocess.run(probe, capture_output=True).returncode


def _laff(arguments):
    status, out, err = run(*arguments, given=PASSWORD)
    assert status == 0, f"laff {shlex.join(arguments)}\n{err}{out}"
    for flag in {"-o", "--output", "--export"}.intersection(arguments):
        assert Path(arguments[arguments.index(flag) + 1]).stat().st_size
    return out
