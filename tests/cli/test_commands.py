import csv
import io
import json
import subprocess
import sys
from pathlib import Path

import pytest

from laff_core import InputError, Project
from laff_core.corpus.readers import raw_rows
from tests import corpora, german
from tests.cli.running import commands, run


@pytest.fixture
def laff(workspace, tmp_path, monkeypatch):
    monkeypatch.setenv("LAFF_WORKSPACE", str(workspace))
    monkeypatch.setenv("COLUMNS", "160")
    monkeypatch.chdir(corpora.write_folder(tmp_path / "corpus"))
    return lambda line: run(*line.split())


@pytest.fixture(scope="module")
def refusing(usual_database, trained_workspace, tmp_path_factory):
    """Files and a workspace for commands that are refused, and so change neither."""
    folder = corpora.write_folder(tmp_path_factory.mktemp("refusing"))
    usual_database.copy(trained_workspace, folder / "workspace")
    return folder


def test_the_whole_loop(laff, dummy_recipe):
    [report] = laff("import train.jsonl.gz --vocab labels.tsv.gz --split train").rows
    assert (report["added"], report["labels_added"]) == (160, 22)
    assert "30 in test" in laff("import test.jsonl.gz --split test --format table").out
    [first] = laff("train --recipe fast --set encoder=corpus --set seed=3").rows
    assert (first["id"], first["settings"]["seed"]) == (1, 3)
    sentences = map(corpora.sentence_labels, corpora.documents(count=10))
    corpora.write_jsonl(Path("checked.jsonl"), sentences)
    [corrections] = laff("import --corrections checked.jsonl").rows
    assert "New corrections followed" in laff("train --update --format table").out
    assert len(laff("export corrections").rows) == corrections["stored"] > 40

    assert "Model 1 is active, and pinned" in laff("activate 1").err
    [status] = laff("status --format jsonl").rows
    assert status["documents"] == {"train": 160, "dev": 0, "test": 30, "inbox": 0, "trash": 0}
    assert [(x["id"], x["active"]) for x in status["models"]] == [(2, False), (1, True)]
    assert [job["state"] for job in status["jobs"]] == ["done", "done"]
    assert "pinned" in laff("status --format table").out


def test_predict_prints_the_promised_shape_and_stores_nothing(laff, trained_project):
    before = trained_project.settings()
    rows = laff("predict test.jsonl.gz").rows
    assert [row["id"] for row in rows] == [x.id for x in corpora.documents("test")]
    for row in rows:
        assert list(row) == ["id", "title", "text", "labels", "segments"]
        scores = [label["score"] for label in row["labels"]]
        assert len(scores) >= 10
        assert scores == sorted(scores, reverse=True)
        for label in row["labels"]:
            shares = [segment["attention"].get(label["id"], 0) for segment in row["segments"]]
            assert sum(shares) == pytest.approx(1, abs=0.01)
            assert label["evidence"]["segments"]
        for segment in row["segments"]:
            assert list(segment) == ["field", "start", "end", "noise", "predicted", "attention"]
            assert segment["noise"] == (not any(x["selected"] for x in segment["predicted"]))
    assert trained_project.settings() == before

    table = list(
        csv.DictReader(io.StringIO(laff("predict test.jsonl.gz --top 2 --format csv").out))
    )
    assert [x["id"] for x in table] == [x["id"] for row in rows for x in row["labels"][:2]]
    assert table[0]["evidence"] in rows[0]["title"] + rows[0]["text"]
    assert rows[0]["labels"][0]["name"] in laff("predict test.jsonl.gz --format table").out


def test_the_dial_changes_the_order_only_and_can_be_the_default(laff, trained_project):
    def labels(options=""):
        rows = laff(f"predict test.jsonl.gz --top 22 --no-segments {options}").rows
        return [[(x["id"], x["score"], x["selected"]) for x in row["labels"]] for row in rows]

    plain, rare = labels(), labels("--rare 1")
    assert plain != rare
    assert list(map(sorted, plain)) == list(map(sorted, rare))
    assert laff("configure rare=1").rows[0]["rare"] == 1
    assert (labels(), labels("--rare 0")) == (rare, plain)


def test_evaluate_scores_what_predict_prints(laff, trained_project):
    rows = laff("predict test.jsonl.gz --strategy voting").rows
    truths = [document.labels for document in corpora.documents("test")]
    hits = sum(x["id"] in y for row, y in zip(rows, truths, strict=True) for x in row["labels"][:3])
    [scores] = laff("evaluate --strategy voting --model latest").rows
    assert scores["P@3"] == round(100 * hits / 90, 2)
    assert (scores["documents"], scores["strategy"]) == (30, "voting")
    assert "trained on 160 of these" in laff("evaluate --split train").err
    assert "few-shot" in laff("evaluate --format table").out
    assert trained_project.evaluate(strategy="voting") == scores


def test_a_split_without_labelled_documents_cannot_be_scored(trained_project):
    trained_project.documents.trash(x.id for x in corpora.documents("test"))
    for split, cause in (("test", "no labelled test documents"), ("inbox", "no 'inbox' split")):
        with pytest.raises(InputError, match=cause):
            trained_project.evaluate(split)


def test_a_dry_run_shows_what_the_flags_then_import(laff, workspace):
    german.write_thesaurus(Path("themen.ttl"))
    with german.write_notices(Path("rat.csv"), 5).open("a") as file:
        file.write("006;;;Schule\n")
    line = (
        "import rat.csv --vocab themen.ttl --language de --column id=Az. --column title=Betreff "
        "--column text=Wortlaut --column labels=Sachgebiete"
    )
    status, out, err = laff(f"{line} --dry-run --format table")
    assert (status, workspace.exists()) == (2, False)
    assert all(
        x in out for x in ("text from Wortlaut", "New labels: Imkerei", "5 documents (5 new)")
    )
    assert "rat.csv, line 9" in err
    [foreseen] = laff(f"{line} --dry-run --skip-rejected").rows
    done = laff(f"{line} --skip-rejected")
    assert done.rows[0]["rejected"] == foreseen["rejected"] != []
    assert "rat.csv, line 9" in done.err
    assert laff("configure").rows[0]["language"] == "de"
    assert laff("resegment").rows[0]["changed"] == 0
    assert laff("export documents").rows[0]["id"] == "001"


def test_a_model_goes_to_another_workspace_and_writes_files_there(laff, trained_project):
    Path("a.txt").write_text(corpora.sentence("honey"))
    assert laff("export model -o harbour.laff").status == 0
    assert laff("import harbour.laff --workspace other").rows[0]["active"]
    assert laff("predict a.txt --workspace other").rows == laff("predict a.txt").rows
    for name in ("a.xlsx", "a.csv", "a.parquet"):
        assert laff(f"predict a.txt --workspace other -o {name}") == (0, "", "")
        assert next(raw_rows(Path(name)))[1]["name"] == "honey"
    Path("empty.txt").touch()
    skipping = laff("predict empty.txt a.txt --skip-rejected")
    assert (len(skipping.rows), "empty.txt: it is empty" in skipping.err) == (1, True)
    laff("predict a.txt -o a.html")
    assert "honey" in Path("a.html").read_text(encoding="utf-8")
    assert laff("export report --document dev-1").out.startswith("<!doctype html>")
    assert laff("export ground-truth --split test").rows[0]["document"] == "test-1"


def test_segment_needs_no_project(laff, workspace, tmp_path):
    (tmp_path / "corpus" / "a.txt").write_text("Ghana sent a \x1b[31mplan. Done at [b]Brussels.")
    [row] = laff("segment a.txt").rows
    assert row["segments"][1] == {"field": "text", "start": 24, "end": 44}
    table = laff("segment a.txt --format table").out
    assert "[b]Brussels" in table
    assert "\x1b" not in table
    Path("a.csv").write_text("Az.;Wortlaut;Notiz\n7;One. Two.;Three.\n")
    [row] = laff("segment a.csv --column id=Az. --column text=Wortlaut --delimiter ;").rows
    assert (row["id"], row["text"]) == ("7", "One. Two.")
    assert not workspace.exists()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("import", "nothing to import"),
        ("import nowhere.jsonl", "no file or folder at nowhere.jsonl"),
        ("import train.sentences.jsonl.gz", "--corrections"),
        ("import --corrections train.jsonl.gz", "train.jsonl.gz, line 1"),
        ("import train.jsonl.gz --split holiday", "holiday"),
        ("train --set epochs", "KEY=VALUE"),
        ("train --set colour=red", "colour"),
        ("train --recipe slow", "slow"),
        ("predict test.jsonl.gz --model 8", "no model 8"),
        ("predict test.jsonl.gz --strategy luck", "luck"),
        ("predict test.jsonl.gz --rare 2", "--rare"),
        ("predict test.jsonl.gz --rare nan", "--rare"),
        ("predict test.jsonl.gz --top 0", "--top"),
        ("segment test.jsonl.gz --segmenter axe", "axe"),
        ("evaluate --split inbox", "--split"),
        ("export documents --since yesterday", "not a date"),
        ("export corrections --confirmed", "not by being confirmed"),
        ("export vocabulary --split dev", "exported whole"),
        ("import --corrections x.jsonl --add-labels", "a command of their own"),
        ("configure colour=red", "colour"),
        ("configure language=Klingon", "not a language code"),
        ("configure uri_prefix=terms", "does not start a URI"),
        ("import train.jsonl.gz --column text", "FIELD=NAME"),
        ("import train.jsonl.gz --column colour=id", "colour"),
        ("import --model labels.tsv.gz", "not a LAFF model"),
        ("import --model x.laff --split dev", "a command of its own"),
        ("export documents -o a.doc", "an ending or a --format"),
        ("export documents -o nowhere/a.csv", "cannot be written"),
        ("export documents --model 1", "No model has a part"),
        ("export report", "--document"),
        ("export report --document x", "no document 'x'"),
        ("predict test.jsonl.gz -o a.html", "one document"),
        ("predict test.jsonl.gz --format csv -o test.jsonl.gz", "also the input"),
        ("demo --files .", "goes with"),
        ("status --project other", "no project 'other'"),
        ("--project other status", "no project 'other'"),
    ],
)
def test_bad_input_exits_with_2_and_a_reason(refusing, monkeypatch, line, message):
    monkeypatch.chdir(refusing)
    monkeypatch.setenv("LAFF_WORKSPACE", "workspace")
    status, out, err = run(*line.split())
    assert (status, out) == (2, "")
    assert message in err


def test_a_first_command_that_fails_leaves_no_project(laff, workspace, tmp_path):
    (tmp_path / "corpus" / "empty.jsonl").touch()
    assert "empty.jsonl: it is empty" in laff("import train.jsonl.gz empty.jsonl").err
    assert laff("configure colour=red").status == 2
    assert Project.names(workspace) == []


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no /dev/stdin")
def test_a_table_of_corrections_can_be_piped_in(corpus_project):
    command = [sys.executable, "-m", "laff_core", "import", "--corrections", "-"]
    log = b"key,document,action\nk,train-1,noise\n"
    subprocess.run([*command, "--workspace", corpus_project.workspace], input=log, check=True)
    assert corpus_project.documents.get("train-1").label_ids == []


def test_labels_in_the_input_are_ignored_even_if_invalid(laff):
    corpora.write_jsonl(
        Path("odd.jsonl"), [{"id": "d", "text": "One.", "labels": True, "split": 7}]
    )
    assert [row["id"] for row in laff("segment odd.jsonl").rows] == ["d"]


def test_a_terminal_that_lacks_a_character_still_gets_its_table(laff):
    Path("bee.txt").write_text("A 🐝 flew by.", encoding="utf-8")
    assert "A ? flew by." in run("segment", "bee.txt", "--format", "table", encoding="ascii").out


def test_any_other_failure_exits_with_1(laff, workspace):
    workspace.mkdir()
    (workspace / "laff.db").write_text("My shopping list. " * 50)
    status, _, err = laff("status")
    assert (status, err.count("\n")) == (1, 1)


def test_a_reader_that_stops_early_causes_no_complaint(corpus_workspace):
    command = [sys.executable, "-m", "laff_core", "export", "sentences"]
    with subprocess.Popen(
        [*command, "--workspace", corpus_workspace], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as process:
        assert json.loads(process.stdout.readline())["id"] == "train-1"
        process.stdout.close()
        assert process.stderr.read() == b""


def test_help_imports_nothing_heavy():
    heavy = "{'torch', 'numpy', 'sqlalchemy', 'streamlit'}"
    code = f"import sys, laff_core.cli.main; print({heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.mark.parametrize("name", commands())
def test_help_explains_every_argument_and_option(name):
    status, out, _ = run(*name.split()[1:], "--help")
    assert status == 0
    assert out.startswith(f"Usage: {name} ")
    for parameter in (x for x in commands()[name].params if not x.hidden):
        assert parameter.help
        assert parameter.metavar or parameter.is_flag
        is_option = parameter.param_type_name == "option"
        assert (parameter.opts[0] if is_option else parameter.metavar) in out
    assert all(f"\n  {word} " in out for word in getattr(commands()[name], "commands", ()))
