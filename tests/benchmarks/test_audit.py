from benchmarks import audit
from tests import corpora


def test_only_the_inbox_on_another_subject_is_warned_of(tmp_path, capsys):
    """Nothing in the texts names public revenue, so a model that never saw it misses it."""
    folder = corpora.write_folder(tmp_path, train=400, dev=60, test=300)
    flags = "--subject tax --target 0.5 0.85 --train 120 --rounds 2 --encoder corpus"
    audit.main([str(folder), *flags.split()])
    same, other = (x.strip("| ").split(" | ") for x in capsys.readouterr().out.splitlines()[2:])
    assert (same[-1], other[-1]) == ("0 of 2", "2 of 2")
    assert float(other[4].rstrip("%")) < 85 < float(same[4].rstrip("%"))
