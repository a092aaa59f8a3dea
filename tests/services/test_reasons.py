"""A signal's reasons reach every place that shows evidence."""

import json

import pytest
from lxml import html

from laff_app.pages.reader.views import document_labels
from laff_core.api import predictions as api
from laff_core.engine.results import Reason
from laff_core.services.exports.prediction_rows import prediction_row


@pytest.fixture
def found(trained_project):
    prediction = trained_project.predict("Nothing here. The hives gave honey.")
    for label in prediction.labels:
        label.evidence.reasons = ()
    prediction.labels[0].evidence.reasons = [Reason("<b>hives</b>", 1, 18, 23), Reason("Often.")]
    return prediction


def test_the_command_and_the_api_print_the_same_reasons(found):
    row = json.loads(json.dumps(prediction_row(found)))
    assert row["labels"][0]["evidence"]["reasons"] == [
        {"text": "<b>hives</b>", "segment": 1, "start": 18, "end": 23},
        {"text": "Often."},
    ]
    assert "reasons" not in row["labels"][1]["evidence"]
    assert json.loads(api.Prediction(model=1, **row).model_dump_json()) == row | {"model": 1}
    described = api.Evidence.model_json_schema(mode="serialization")
    assert described["properties"].keys() - described["required"] == {"reasons"}


def test_the_report_and_the_reader_lead_to_a_reasons_segment(trained_project, found):
    page = html.fromstring(trained_project.exports.report(found))
    assert [x.text_content() for x in page.find_class("reasons")[0]] == ["<b>hives</b>", "Often."]
    assert page.xpath("//ul//a/@href") == ["#segment-2"]
    assert "hives" in [x.text for x in page.find_class("for-0")]
    first, second, *_ = document_labels(trained_project, found, {})
    assert [(x["text"], x["segment"]) for x in first["reasons"]] == [
        ("<b>hives</b>", 1),
        ("Often.", None),
    ]
    assert second["reasons"] == []
