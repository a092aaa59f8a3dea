"""What holds for every route: problems, limits, and sharing the server."""

import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection

import pytest
import requests

from laff_core.api import limits

JSON = {"Content-Type": "application/json"}


@pytest.mark.parametrize(
    "path", ["nothing", "projects/", "projects/default/a/b", "ui/", "%2e%2e/x"]
)
def test_an_unknown_route_is_a_problem_and_not_the_app(app, path):
    with closing(HTTPConnection("127.0.0.1", app.port, timeout=60)) as connection:
        connection.request("GET", f"/v1/{path}")
        response = connection.getresponse()
    assert (response.status, response.getheader("Content-Type")) == (
        404,
        "application/problem+json",
    )


def test_the_root_answers_with_and_without_its_slash(app, api):
    assert requests.get(app.url("v1"), timeout=60).json() == api.get("")


def test_a_wrong_method_is_told_the_right_ones(trained):
    assert trained.send("GET", "suggest", 405).headers["Allow"] == "POST"
    assert trained.send("DELETE", "jobs", 405).headers["Allow"] == "GET, POST"


def test_a_wrong_content_type_is_told_the_right_one(trained):
    assert "x-www-form-urlencoded" in trained.refusal("suggest", {"text": "Hives"}, 415)
    assert "application/json" in trained.refusal("learn", status=415, data={"text": "Hives"})
    assert "application/json" in trained.refusal("learn", data="[]")


@pytest.mark.parametrize(
    "body", [b"", b"{", b"[]", b'{"text": "\\ud83d"}', b'{"text": "\xe4"}', b"[" * 100_000]
)
def test_broken_json_is_refused(trained, body):
    trained.refusal("predict", data=body, headers=JSON)


def test_a_body_may_reach_its_limit_and_not_pass_it(trained):
    padded = b'{"documents": []}'.ljust(limits.BODY_BYTES)
    assert trained.post("suggest-batch", data=padded, headers=JSON) == []
    # Sent in pieces, its length is not known beforehand.
    for body in (padded + b" ", iter([padded, b" "])):
        assert "20,000,000" in trained.refusal("suggest-batch", None, 413, data=body, headers=JSON)


def test_a_body_of_countless_small_parts_is_refused(trained):
    subjects = [{"uri": "honey"}] * (limits.JSON_VALUES // 2)
    assert "values" in trained.refusal("learn", [{"text": "Hives", "subjects": subjects}], 413)
    form = {f"metadata_{number}": "" for number in range(limits.FORM_FIELDS)}
    assert "fields" in trained.refusal("suggest", data={"text": "Hives", **form})


def test_the_app_answers_while_more_requests_wait_than_it_has_threads(app, small):
    edit = {"action": "add", "document": "inbox-1", "labels": ["honey"]}
    with ThreadPoolExecutor(40) as pool, closing(sqlite3.connect(app.workspace / "laff.db")) as db:
        db.execute("BEGIN IMMEDIATE")
        waiting = [pool.submit(small.post, "corrections", {"edits": [edit]}) for _ in range(40)]
        for _ in range(10):
            assert requests.get(app.url("favicon.png"), timeout=20).ok
        assert not any(request.done() for request in waiting)
        db.rollback()
        assert [len(request.result()["stored"]) for request in waiting] == [1] * 40
