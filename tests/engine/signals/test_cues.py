from laff_core.engine.model import Model
from tests import corpora
from tests.trained import document, model, predict


def test_a_label_that_is_never_named_gets_the_phrases_of_its_documents():
    cues = model().cues("tax")
    words = {"levies", "tariffs", "excise", "stamps", "customs", "duties"}
    assert len(cues) >= 2
    assert all(words & set(cue.phrase.split()) for cue in cues[:2])
    for cue in cues:
        having = [x for x in corpora.documents() if cue.phrase in f"{x.title} {x.text}"]
        assert (cue.hits, cue.occurrences) == (sum("tax" in x.labels for x in having), len(having))


def test_a_cue_is_evidence_until_it_is_banned(tmp_path):
    model().save(tmp_path)
    loaded = Model.load(tmp_path)
    cue = loaded.cues("tax")[0]
    example = document(f"{corpora.NOISE[0]} Then {cue.phrase} came up.")

    def reasons(using):
        tax = next(x for x in predict(example, using, top=30).labels if x.id == "tax")
        return [(x.text, x.segment, example.text[x.start : x.end]) for x in tax.evidence.reasons]

    shown = f"{cue.phrase}: {cue.hits} of {cue.occurrences} times", 1, cue.phrase
    assert shown in reasons(loaded)
    banned = loaded.banning({"tax": [cue.phrase]})
    assert shown not in reasons(banned)
    assert banned.cues("tax") == loaded.cues("tax")[1:]
