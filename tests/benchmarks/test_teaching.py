import pytest

from benchmarks import teaching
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
