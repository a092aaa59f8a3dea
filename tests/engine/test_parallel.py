import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import count, islice

import pytest
import torch

from laff_core.engine import batch
from laff_core.engine.parallel import in_threads
from tests import corpora
from tests.trained import model


@pytest.fixture(autouse=True)
def two_cores():
    model()  # Trained before, since torch's threads crawl on a busy machine.
    usual = torch.get_num_threads()
    torch.set_num_threads(2)
    yield
    torch.set_num_threads(usual)


def test_two_items_are_worked_on_at_once_with_a_core_each():
    together = threading.Barrier(2, timeout=60)

    def work(item):
        if item:
            together.wait()
        return item, torch.get_num_threads()

    assert list(in_threads(work, range(5))) == [(0, 2), (1, 1), (2, 1), (3, 1), (4, 1)]
    with ThreadPoolExecutor(1) as later:
        assert later.submit(torch.get_num_threads).result() == torch.get_num_threads() == 2


def test_it_reads_only_a_little_ahead():
    endless = count()
    assert list(islice(in_threads(str, endless), 3)) == ["0", "1", "2"]
    assert next(endless) == 5


@pytest.mark.parametrize("in_work", [False, True])
def test_a_failure_comes_after_all_earlier_results(in_work):
    found, texts = [], ["1", "2", "3", "4", "five", "6"]
    with pytest.raises(ValueError, match="five"):
        found.extend(in_threads(int, texts if in_work else map(int, texts)))
    assert found == [1, 2, 3, 4]


def test_threads_change_no_prediction(monkeypatch):
    examples = corpora.examples("test")
    alone = [next(model().predict([example])) for example in examples]
    monkeypatch.setattr(batch, "MAX_DOCUMENTS", 3)
    assert list(model().predict(examples)) == alone
