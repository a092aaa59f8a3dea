import threading

import pytest

from laff_core import InputError
from laff_core.errors import UnavailableError
from laff_core.jobs import running
from laff_core.jobs.kinds import KINDS, JobKind
from laff_core.progress import Progress

ERRORS = {"input": InputError, "bug": KeyError, "outage": UnavailableError}


def plot(store, params, listener):
    """Plots the epoch after the last one that its folder knows of."""
    found = sorted(path.name for path in store.context.scratch.iterdir())
    epoch = 1 + sum(name.startswith("epoch") for name in found)
    (store.context.scratch / f"epoch-{epoch}").touch()
    listener(Progress("Plotting", 0.5, {"epoch": epoch, "loss": 0.25}))
    if "error" in params:
        raise ERRORS[params["error"]]("Not today.")
    while params.get("forever"):
        threading.Event().wait(0.01)
        listener(Progress("Plotting", 0.5))
    return {"found": found + ["kills"] * store.context.kills}


@pytest.fixture(autouse=True)
def plotting(monkeypatch):
    monkeypatch.setitem(KINDS, "plot", JobKind("tests.jobs.conftest:plot"))
    monkeypatch.setattr(running, "HEARTBEAT_SECONDS", 0.02)
