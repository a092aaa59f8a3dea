from contextlib import closing
from dataclasses import replace

from laff_core import Project
from tests import corpora


def test_a_release_is_tried_made_listed_and_taken_back(app, small, small_project, tmp_path):
    target = {"precision": 0.7, "recall": 0.5}
    assert "no model" in small.refusal("releases", target, 503)
    with closing(Project.open(app.workspace)) as trained:
        trained.exports.model(tmp_path / "model.laff")
    small_project.imports.model(tmp_path / "model.laff")
    held_back = corpora.documents("test", 90, seed=2)
    small_project.imports.add([replace(x, id=f"held-{x.id}") for x in held_back])
    assert "precision" in small.refusal("releases", {"precision": 90})

    tried = small.post("releases", target | {"dry_run": True})
    assert (tried["number"], small.get("releases")["rows"]) == (None, [])
    assert tried["rule"]["precision"]["low"] >= 0.7
    assert all(x["passing"] <= x["likely"] <= x["most"] for x in tried["curve"])
    made = small.post("releases", target | {"audit": 0})
    assert made == tried | {"number": 1}
    listed = small.get("documents", stage="released")["rows"]
    first = small.get(f"documents/{listed[0]['id']}")
    assert [x["machine_labels"] for x in listed] == [x["labels"] for x in made["documents"]]
    assert (first["labels"], first["machine_labels"]) == ([], made["documents"][0]["labels"])
    assert [x["out"] for x in small.get("releases")["rows"]] == [len(listed)]
    assert small.post("releases/1/take-back") == {"documents": len(listed)}
    assert "no release 2" in small.refusal("releases/2/take-back", status=404)

    drawn, *_ = (x["id"] for x in small.post("releases", target | {"audit": 1})["documents"])
    assert small.get(f"documents/{drawn}")["machine_labels"] == []
    refused = small.send("GET", f"documents/{drawn}/prediction", 403)
    assert "without suggestions" in refused.json()["detail"]
