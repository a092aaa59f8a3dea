from laff_core.services.documents import DocumentFilter
from laff_core.store import blind


def test_a_document_is_blind_for_one_person_until_that_is_lifted(trained_project):
    ana, ben = trained_project.acting_as("ana"), trained_project.acting_as("ben")
    key, one = ana.documents.get("inbox-1").header.key, DocumentFilter(ids=("inbox-1",))
    with ana.store.write() as db:
        blind.add(db, [key], "ana")
        blind.add(db, [key], "ana")
    assert [x.documents.is_blind("inbox-1") for x in (ana, ben)] == [True, False]
    assert not ana.documents.is_blind("inbox-2")
    assert ana.documents.find(one).rows[0].suggestions is None
    assert ben.documents.find(one).rows[0].suggestions
    with ana.store.write() as db:
        blind.remove(db, [key], "ana")
    assert ana.documents.find(one).rows[0].suggestions
