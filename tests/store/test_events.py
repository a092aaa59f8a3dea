import getpass

import pytest
from sqlalchemy import update

from laff_core.store import events, tables
from laff_core.store.project_store import ClaimedStore


def told(project):
    with project.store.read() as db:
        return [(x.user, x.kind, x.message) for x in events.everything(db, project.store.id)]


def test_an_event_is_stored_with_its_change_or_not_at_all(project):
    ann = project.acting_as("Ann").store
    with pytest.raises(ZeroDivisionError), ann.write() as db:
        ann.record_event(db, "trash", "Lost.")
        raise ZeroDivisionError
    with ann.write() as db:
        ann.record_event(db, "trash", "Kept.", documents=["a"])
    assert told(project) == [
        (getpass.getuser(), "project", "Created the project."),
        ("Ann", "trash", "Kept."),
    ]
    assert project.store.user == getpass.getuser()


def test_events_cannot_be_rewritten(project):
    with pytest.raises(Exception, match="append-only"), project.store.write() as db:
        db.execute(update(tables.events).values(user="Bob"))


def test_a_job_acts_in_the_name_of_whoever_submitted_it(project):
    job = project.acting_as("Ann").jobs.submit("map")
    assert ClaimedStore(project.store, project.jobs.get(job.id)).user == "Ann"
