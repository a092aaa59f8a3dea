import subprocess
import sys

import pytest

from benchmarks import latency


@pytest.mark.sqlite_only
def test_every_step_is_timed(trained_project, request):
    # In a process of its own, since the other tests' Playwright may be running in this one.
    command = [sys.executable, "-m", latency.__name__, trained_project.workspace, "--rounds", "1"]
    printed = subprocess.check_output(command, text=True, cwd=request.config.rootpath)
    rows = [line.removeprefix("| ").split(" | ") for line in printed.splitlines()]
    timed = {row[0] for row in rows if row[1:2] == ["1"]}
    assert timed >= {latency.BARE, *latency.LIMITS, "long: saved edit"}
