import sys

import psutil

from laff_core import watchdog
from laff_core.cli.supervisor import supervised
from tests.browser.server import wait_until


def child(record, then):
    note = "import os, sys, time; print(os.getpid(), file=open(sys.argv[1], 'a'), flush=True)"
    record.touch()
    return [sys.executable, "-c", f"{note}; {then}", str(record)]


def started(record):
    return [int(pid) for pid in record.read_text().split()]


def test_a_dead_child_is_replaced_and_the_last_is_stopped(tmp_path, capsys):
    record = tmp_path / "pids"
    with supervised(child(record, "sys.stdin.read()"), pause=0.01):
        [first] = wait_until(lambda: started(record), "a child")
        psutil.Process(first).kill()
        [second] = wait_until(lambda: started(record)[1:], "another child")
    assert not psutil.pid_exists(second)
    assert capsys.readouterr().err.count("Starting another") == 1


def test_a_child_that_does_not_stop_is_killed(tmp_path):
    record = tmp_path / "pids"
    with supervised(child(record, "time.sleep(600)"), grace=0.1):
        [pid] = wait_until(lambda: started(record), "a child")
    assert not psutil.pid_exists(pid)


def test_a_child_that_was_stopped_is_replaced(tmp_path, monkeypatch):
    monkeypatch.setattr(watchdog, "SILENT_SECONDS", 0.5)
    record = tmp_path / "pids"
    with supervised(child(record, "sys.stdin.read()"), pause=0.01):
        first = wait_until(lambda: started(record), "a child")[0]
        psutil.Process(first).suspend()
        wait_until(lambda: started(record)[1:], "another child")
    assert not psutil.pid_exists(first)
