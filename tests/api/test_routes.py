"""The routes for evidence, documents, corrections and jobs."""

from urllib.parse import quote

import pytest

from laff_core import Project
from laff_core.services.exports.prediction_rows import prediction_row
from tests import corpora
from tests.browser.server import wait_until

TEXT = f"🐝 {corpora.NOISE[0]}\r\n{corpora.sentence('honey')}"


def rounded(value):
    if isinstance(value, dict):
        return {name: rounded(item) for name, item in value.items()}
    if isinstance(value, list):
        return list(map(rounded, value))
    return pytest.approx(value, abs=1e-4) if isinstance(value, float) else value


def test_a_prediction_is_what_the_command_prints_and_names_its_model(app, trained):
    answer = trained.post("predict", {"title": "Hives", "text": TEXT, "top": 3})
    expected = prediction_row(Project.open(app.workspace).predict(TEXT, "Hives", top=3))
    assert answer == rounded(expected) | {"model": 1}
    best = answer["labels"][0]
    words = [x for x in best["evidence"]["words"] if x["segment"]]
    assert best["id"] == "honey"
    assert words
    assert [TEXT[x["start"] : x["end"]] for x in words] == [x["text"] for x in words]


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        ({"text": " "}, 400, "no text"),
        ({"txt": TEXT}, 400, "txt"),
        ({"text": TEXT, "strategy": "guess"}, 400, "no strategy 'guess'"),
        ({"text": TEXT, "model": 99}, 404, "no model 99"),
    ],
)
def test_a_wrong_question_is_refused(trained, body, status, cause):
    assert cause in trained.refusal("predict", body, status)


def test_a_stored_document_has_assigned_labels(trained):
    document = corpora.documents("train")[0]
    answer = trained.get(f"documents/{document.id}/prediction", strategy="voting")
    assigned = {id for segment in answer["segments"] for id in segment["assigned"]}
    assert assigned == set(document.labels)


@pytest.mark.parametrize("moment", ["2025", "2025-03-01T12:00"])
def test_a_moment_that_could_be_misread_is_refused(trained, moment):
    trained.send("GET", "documents", 400, params={"confirmed_since": moment})


def test_labels_are_found_by_synonym(trained):
    assert trained.get("labels", search="railro")["rows"][0] == {
        "id": "railway",
        "name": "railway",
        "synonym": "railroad",
        "definition": "",
    }


def test_a_document_is_added_corrected_and_collected(small):
    id = "10.1000/ä 50%2F?#"
    path = f"documents/{quote(id, safe='')}"
    added = small.post("documents", {"documents": [{"id": id, "text": TEXT}]})
    assert (added["added"], added["splits"]) == (1, {"inbox": 1})
    last = small.get(path)["segments"][-1]
    place = {"document": id, "start": last["start"], "end": last["end"]}
    edits = [
        {"action": "add", **place, "labels": ["honey"], "key": "first"},
        {"action": "confirm", "document": id, "key": "second"},
    ]

    answer = small.post("corrections", {"edits": edits}, headers={"LAFF-User": "Zo%C3%AB"})
    assert [(x["user"], x["quote"]) for x in answer["stored"]] == [
        ("Zoë", corpora.sentence("honey")),
        ("Zoë", None),
    ]
    repeated = small.post("corrections", {"edits": edits})
    assert (repeated["stored"], repeated["unlearned"]) == ([], 2)
    document = small.get(path)
    assert (document["text"], document["labels"], document["split"]) == (TEXT, ["honey"], "train")
    assert document["segments"][-1]["corrected"]["labels"] == ["honey"]
    confirmed = small.get("documents", review="confirmed", confirmed_since="2020-01-01T00:00:00Z")
    assert [(x["id"], x["labels"]) for x in confirmed["rows"]] == [(id, ["honey"])]
    assert small.get("corrections", user="Zoë")["rows"] == answer["stored"][::-1]

    undo = {"edits": [{"action": "undo", "document": id}]}
    small.post("corrections", undo, headers={"LAFF-User": "Zoë".encode()})
    assert (small.get(path)["labels"], small.get(path)["split"]) == ([], "inbox")


@pytest.mark.parametrize(
    ("change", "status", "cause"),
    [
        ({"labels": ["monorail"]}, 404, "no label 'monorail'"),
        ({"document": "nothing"}, 404, "no document 'nothing'"),
        ({"start": 3}, 400, "edits[1]: A segment needs both start and end."),
        ({"start": False, "end": True}, 400, "valid integer"),
        ({"field": "title"}, 400, "needs both"),
        ({"start": 0, "end": 99_999}, 400, "not within the text"),
    ],
)
def test_one_wrong_edit_stores_none(trained, change, status, cause):
    edit = {"action": "add", "document": "inbox-1", "labels": ["honey"]}
    before = trained.get("corrections")
    assert cause in trained.refusal("corrections", {"edits": [edit, edit | change]}, status)
    assert trained.get("corrections") == before


def test_one_wrong_document_stores_none(small):
    documents = [{"id": "a", "text": TEXT}, {"id": "b", "text": TEXT, "labels": ["monorail"]}]
    assert "monorail" in small.refusal("documents", {"documents": documents})
    small.send("GET", "documents/a", 404)


def test_a_job_is_queued_and_followed(api, learner):
    client = api.under(learner)
    response = client.send("POST", "jobs", 202, json={"kind": "tag"})
    path = response.headers["Location"].removeprefix("/v1/")
    wait_until(lambda: api.get(path)["state"] == "done", "the job")
    assert client.get("jobs", kind="tag")["rows"] == [api.get(path)]
    assert [x["id"] for x in client.get("models")["rows"] if x["active"]] == [
        learner.models.active().number
    ]


def test_a_training_is_cancelled_and_only_through_its_project(trained, small):
    settings = {"encoder": "corpus", "epochs": 3}
    job = small.post("jobs", {"kind": "train", "settings": settings}, 202)
    trained.refusal(f"jobs/{job['id']}/cancel", status=404)
    small.post(f"jobs/{job['id']}/cancel")
    wait_until(lambda: small.get(f"jobs/{job['id']}")["state"] == "cancelled", "the cancel")


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ({"kind": "import", "paths": ["notes.txt"]}, "'train', 'tag'"),
        ({"kind": "train", "settings": {"encoder": "../models"}}, "laff train"),
        ({"kind": "train", "settings": {"epochs": 0}}, "epochs"),
        ({"kind": "train", "settings": {"speed": 1}}, "speed"),
    ],
)
def test_a_wrong_job_is_not_queued(trained, body, cause):
    assert cause in trained.refusal("jobs", body)
    assert not [x for x in trained.get("jobs", kind="train")["rows"] if not x["finished_at"]]
