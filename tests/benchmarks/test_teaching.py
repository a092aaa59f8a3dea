import pytest

from benchmarks import live, teaching
from tests import corpora


@pytest.mark.parametrize("order", teaching.ORDERS)
def test_corrections_raise_the_score_and_the_estimate_is_near_it(order, tmp_path, capsys):
    folder = corpora.write_folder(tmp_path, train=40, dev=1, test=30)
    flags = f"--order {order} --sizes 0 90 --seeds 1 --encoder corpus"
    teaching.main([str(folder), *flags.split()])
    before, after = (line.split("|")[1:4] for line in capsys.readouterr().out.splitlines()[2:])
    count, f1, estimate = map(float, after)
    assert count == 90
    assert f1 > float(before[1]) + 5
    assert abs(estimate - f1) < 20


def test_the_time_to_learn_is_given_for_each_size(trained_workspace, capsys):
    live.main([str(trained_workspace), "--corrections", "5", "20", "--rounds", "2"])
    rows = [line.split("|")[1:-1] for line in capsys.readouterr().out.splitlines()[2:]]
    assert [int(row[0]) for row in rows] == [5, 20]
    assert all(float(row[3]) <= float(row[4]) for row in rows)
