"""Annif's routes, through its own client wherever that can ask."""

import pytest
from annif_client import AnnifClient
from requests import HTTPError

from laff_core import Label, Project
from laff_core.api.annif import Uris
from laff_core.corpus.records import Translation
from laff_core.errors import InputError
from tests import corpora
from tests.browser.server import wait_until

HONEY, RAILWAY = corpora.sentence("honey"), corpora.sentence("railway")
FORM = "application/x-www-form-urlencoded"


@pytest.fixture(scope="module")
def annif(api):
    return AnnifClient(api.base)


def test_the_server_and_its_projects_describe_themselves(api, annif, own_project):
    assert annif.api_info["title"] == "LAFF REST API"
    project = annif.get_project("default")
    vocab = {
        "vocab_id": "default",
        "languages": ["en"],
        "size": len(corpora.LABELS),
        "loaded": True,
    }
    assert project in annif.projects
    assert project.pop("modification_time").endswith("Z")
    assert project == {
        "project_id": "default",
        "name": "default",
        "language": "en",
        "backend": {"backend_id": "laff-fast"},
        "vocab": vocab,
        "vocab_language": "en",
        "is_trained": True,
    }
    assert vocab in api.get("vocabs")["vocabs"]
    empty = annif.get_project(own_project.name)
    assert (empty["is_trained"], empty["vocab"]["loaded"]) == (False, False)


def test_a_missing_project_is_named_and_the_workspace_is_not(app, annif):
    with pytest.raises(ValueError, match="no project 'nowhere'") as refusal:
        annif.suggest("nowhere", HONEY)
    assert str(app.workspace) not in str(refusal.value)


def test_a_project_that_is_made_again_is_the_new_one(app, annif, small_project):
    assert annif.get_project(small_project.name)["vocab"]["loaded"]
    small_project.delete()
    Project.open(app.workspace, small_project.name, create=True)
    assert not annif.get_project(small_project.name)["vocab"]["loaded"]


def test_suggestions_are_those_of_the_model(app, annif):
    results = annif.suggest("default", HONEY)
    expected = Project.open(app.workspace).predict(HONEY, top=10).labels
    assert [(x["uri"], x["label"]) for x in results] == [(x.id, x.name) for x in expected]
    assert [x["score"] for x in results] == pytest.approx([x.score for x in expected], abs=1e-4)
    assert (results[0]["uri"], results[0]["notation"]) == ("honey", None)


def test_limit_and_threshold_cut_the_list(annif):
    every = annif.suggest("default", HONEY, limit=2**31 - 1)
    assert len(every) > 10
    assert annif.suggest("default", HONEY, limit=2) == every[:2]
    assert annif.suggest("default", HONEY, limit=0) == []
    assert annif.suggest("default", HONEY, threshold=every[2]["score"]) == every[:3]


def test_a_batch_keeps_its_order_and_ids_and_blank_text_gets_nothing(annif):
    documents = [
        {"text": RAILWAY, "document_id": "007"},
        {"text": " ", "document_id": "007"},
        {"text": "", "metadata": {"title": HONEY, "author": "Nobody"}},
    ]
    answers = annif.suggest_batch("default", documents, limit=1)
    assert [(x["document_id"], [y["uri"] for y in x["results"]]) for x in answers] == [
        ("007", ["railway"]),
        ("007", []),
        (None, ["honey"]),
    ]
    assert annif.suggest_batch("default", []) == annif.suggest("default", "") == []


def test_a_batch_holds_32_documents(annif):
    assert len(annif.suggest_batch("default", [{"text": HONEY}] * 32)) == 32
    with pytest.raises(HTTPError, match="400"):
        annif.suggest_batch("default", [{"text": HONEY}] * 33)


def test_the_form_takes_a_title_and_the_projects_language(trained):
    form = {"text": "", "metadata_title": RAILWAY, "metadata_year": "1990", "language": "en"}
    assert trained.post("suggest", data=form)["results"][0]["uri"] == "railway"


def test_labels_are_named_in_the_language_that_is_asked_for(api, annif, own_project, trained_file):
    own_project.imports.model(trained_file)
    german = (Translation("de", "Eisenbahn"),)
    own_project.imports.add([], [Label("railway", "railway", translations=german)])
    assert annif.get_project(own_project.name)["vocab"]["languages"] == ["en", "de"]
    for language, name in (("de", "Eisenbahn"), ("en", "railway"), ("", "railway")):
        found = api.under(own_project).post("suggest", data={"text": RAILWAY, "language": language})
        assert found["results"][0]["label"] == name


@pytest.fixture
def trained_file(app, tmp_path):
    Project.open(app.workspace).exports.model(path := tmp_path / "model.laff")
    return path


@pytest.mark.parametrize(
    ("form", "cause"),
    [
        ({"limit": 3}, "text: Field required"),
        ({"text": "a", "limit": -1}, "limit"),
        ({"text": "a", "limit": "many"}, "limit"),
        ({"text": "a", "threshold": 1.5}, "threshold"),
        ({"text": "a", "threshold": "nan"}, "threshold"),
        ({"text": "a", "language": "fi"}, "'fi', only 'en'"),
    ],
)
def test_a_wrong_form_is_refused_by_its_field(trained, form, cause):
    assert cause in trained.refusal("suggest", data=form)


@pytest.mark.parametrize(
    ("body", "kind"),
    [
        (b"text=a&language=%C3%A4", FORM),
        ("text=a&language=ä".encode(), f"{FORM}; charset=UTF-8"),
        (b"text=a&language=%E4", f"{FORM}; charset=ISO-8859-1"),
        (b"text=a&language=%E4", FORM),
    ],
)
def test_a_form_is_read_in_its_own_encoding(trained, body, kind):
    assert "'ä'" in trained.refusal("suggest", data=body, headers={"Content-Type": kind})


def test_a_project_without_a_model_is_unavailable(small):
    assert "no model yet" in small.refusal("suggest", status=503, data={"text": HONEY})


def test_languages_are_ranked_by_their_share_of_words(api, annif):
    results = annif.detect_language("Bina flög över ängen, qqzx", ["en", "sv"])["results"]
    assert results[0]["language"] == "sv"
    assert {x["language"] for x in results} == {"en", "sv", None}
    assert annif.detect_language("", ["en"])["results"] == [{"language": None, "score": 1}]
    assert "'xx'" in api.refusal("detect-language", {"text": "", "languages": ["xx"]})
    assert "5" in api.refusal("detect-language", {"text": "a", "languages": ["en"] * 6})


def test_what_is_learned_changes_the_suggestions(api, learner):
    client, name = api.under(learner), client_name(api, learner)
    annif = AnnifClient(api.base)
    text = "Red threads were plucked from purple flowers at dawn."
    learner.configure(uri_prefix="https://terms.example/")
    uri = f"https://terms.example/{corpora.UNSEEN}"
    assert annif.suggest(name, text, limit=1)[0]["uri"] != uri

    response = annif.learn(name, [{"text": text, "subjects": [{"uri": uri, "label": "any"}]}])
    assert (response.status_code, response.content) == (204, b"")
    job = response.headers["Location"].removeprefix(f"/v1/projects/{name}/")
    wait_until(lambda: client.get(job)["finished_at"], "the update", 180)
    assert client.get(job)["result"]["activated"]
    assert annif.suggest(name, text, limit=1)[0]["uri"] == uri


def client_name(api, project):
    """Annif's client puts a project's id in the address as it is."""
    return api.under(project).base.split("/")[-2]


def test_learning_an_unknown_label_stores_nothing(small, small_project):
    documents = [
        {"text": HONEY, "subjects": [{"uri": "honey"}]},
        {"text": RAILWAY, "subjects": [{"uri": "https://terms.example/monorail"}]},
    ]
    before = small_project.documents.counts()
    assert "terms.example/monorail" in small.refusal("learn", documents)
    assert "Document 2 has no text" in small.refusal("learn", [documents[0], {"subjects": []}])
    assert "Location" not in small.send("POST", "learn", 204, json=[]).headers
    assert small_project.documents.counts() == before


@pytest.mark.parametrize(
    ("prefix", "id", "uri"),
    [
        ("", "007", "007"),
        ("", "50% off", "50% off"),
        ("https://terms.example/", "007", "https://terms.example/007"),
        ("https://terms.example/", "50% öl", "https://terms.example/50%25%20%C3%B6l"),
        ("https://terms.example/", "GO:0008150", "https://terms.example/GO:0008150"),
        ("https://terms.example/", "http://other.example/p1", "http://other.example/p1"),
    ],
)
def test_a_uri_leads_back_to_its_label(project, prefix, id, uri):
    project.imports.add([], [Label(id, "A label")])
    project.configure(uri_prefix=prefix)
    uris = Uris(project)
    assert (uris.uri(id), uris.id(uri), uris.id(id)) == (uri, id, id)
    with pytest.raises(InputError):
        uris.id(f"{uri}0")
