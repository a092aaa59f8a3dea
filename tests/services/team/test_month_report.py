from dataclasses import replace

from laff_core import Edit
from laff_core.services.documents import DocumentFilter
from tests import corpora


def test_it_has_the_releases_and_what_their_audit_found(trained_project):
    project = trained_project
    project.imports.add(corpora.documents("test", 90))
    new = corpora.documents("test", 20, seed=3)
    project.imports.add([replace(x, id=f"new-{x.id}", labels=None, split=None) for x in new])
    size = len(project.releases.release(0.85, audit=0.5).documents)
    report = project.month_reports.get()
    drawn = project.documents.ids(DocumentFilter(stage="audit"))
    assert (report.released, report.total.documents, report.warnings) == (size - len(drawn), 0, [])
    assert f"{size} documents passed for release, with a promise of 85%" in report.findings[0]
    assert "None is audited" in report.findings[0]

    project.corrections.record([Edit("confirm", id, labels=[corpora.UNSEEN]) for id in drawn])
    report = project.month_reports.get()
    assert report.released + report.total.documents == size, "Each document counts once."
    page = project.exports.month_report()
    assert f"On {len(drawn)} audited documents, 0% of the released labels were right" in page
    assert "Release 1 falls short" in page

    project.releases.take_back(1)
    report = project.month_reports.get()
    assert (report.released, report.total.documents) == (0, len(drawn))
    assert report.warnings
