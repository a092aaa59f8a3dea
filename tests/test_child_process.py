"""What Windows does to child processes, with stand-ins."""

import subprocess
import sys

import psutil

from laff_core import child_process, watchdog
from laff_core.child_process import ChildProcess
from tests.jobs.stand_ins import eventually

PYTHON = [sys.executable, "-c"]
# As the `python` of a virtual environment does there.
LAUNCHER = [*PYTHON, "import subprocess, sys; subprocess.run(sys.argv[1:])"]
BUSY = "import os\nprint(os.getpid(), flush=True)\nwhile True: pass"
WATCHING = """
import os, threading
from laff_core.child_process import when_stdin_closes
closed = threading.Event()
when_stdin_closes(closed.set)
print(len(os.read(0, 1)), flush=True)
closed.wait()
"""


def test_a_launcher_is_judged_by_its_interpreter_and_takes_it_along(monkeypatch):
    clock = [0.0]
    monkeypatch.setattr(watchdog, "monotonic", lambda: clock[0])
    monkeypatch.setattr(watchdog, "SILENT_SECONDS", 2)
    monkeypatch.setattr(child_process, "_LISTING_SECONDS", -1)

    def has_hung_later():
        clock[0] += 5
        return launcher.has_hung()

    with ChildProcess([*LAUNCHER, *PYTHON, BUSY], stdout=subprocess.PIPE) as launcher:
        interpreter = psutil.Process(launcher.receive())
        for _ in range(8):
            before = watchdog.cpu_seconds(interpreter)
            eventually(lambda before=before: watchdog.cpu_seconds(interpreter) > before)
            assert not has_hung_later()
        interpreter.suspend()
        eventually(has_hung_later)

    def is_gone():
        try:
            return interpreter.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    eventually(is_gone)


def test_a_library_that_looks_at_standard_input_does_not_wait_behind_the_watcher():
    with ChildProcess([*PYTHON, WATCHING], stdout=subprocess.PIPE) as child:
        assert child.receive() == 0
        assert child.poll() is None
        assert child.stop(grace=60) == 0
