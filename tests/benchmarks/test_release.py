from benchmarks import release
from tests import corpora


def test_each_target_gets_its_share_and_its_count_of_resamples(trained_project, capsys):
    trained_project.imports.add([*corpora.documents("dev", 400), *corpora.documents("test", 80)])
    targets = "--target 0.8 0.5 --target 1 1 --resamples 4"
    release.main([str(trained_project.workspace), *targets.split()])
    easy, impossible = (x.split(" | ") for x in capsys.readouterr().out.splitlines()[2:])
    assert (easy[2], easy[6]) == ("100.0%", "4 of 4")
    assert (impossible[2], impossible[6]) == ("0.0%", "0 of 4")
