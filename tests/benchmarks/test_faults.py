import re

from benchmarks import faults


def test_the_same_seed_plans_the_same_kills():
    assert faults.plan(100, 1) == faults.plan(100, 1) != faults.plan(100, 2)


def test_nothing_is_lost_when_each_kind_of_process_is_killed(capsys):
    faults.main(["--kills", "4", "--documents", "300", "--clients", "2"])
    printed = capsys.readouterr()
    victims = re.findall(r"Kill \d: ([^,]+)", printed.err)
    assert sorted(victims) == sorted([faults.APP, faults.WORKER, faults.CHILD, faults.COMMAND])
    assert re.search(r"all kept \| [1-9]", printed.out)
