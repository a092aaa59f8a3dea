"""When memory runs out, work is done in smaller parts."""

import gc

import numpy as np
import pytest
import torch

from laff_core.context import RunContext
from laff_core.engine.encoders import static, transformer
from laff_core.engine.encoders.transformer import TransformerEncoder
from laff_core.engine.out_of_memory import is_out_of_memory
from laff_core.engine.recipes import train
from laff_core.engine.settings import Settings
from laff_core.engine.training.segment_objective import SegmentObjective
from laff_core.errors import LaffError
from tests import corpora, tiny_transformers

DATA = corpora.training_set(24, 0)
CHOSEN = Settings(encoder="corpus", device="cpu", epochs=2, batch=12)
CUDA = torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 GiB")


@pytest.fixture(autouse=True)
def no_collecting(monkeypatch):
    """Each retry would search all that the suite has imported, for memory that is not short."""
    monkeypatch.setattr(gc, "collect", lambda: 0)


def limit(monkeypatch, most, error=CUDA):
    """More documents than this fail half way through the backward pass. Gives each pass's size."""
    sizes, loss = [], SegmentObjective.loss

    def limited(self, documents):
        sizes.append(len(documents))
        total = loss(self, documents)
        if len(documents) > most:
            total.backward()
            raise error
        return total

    monkeypatch.setattr(SegmentObjective, "loss", limited)
    return sizes


def test_each_allocator_is_recognised():
    with pytest.raises(RuntimeError) as real:
        torch.empty(2**60, dtype=torch.uint8)
    others = MemoryError(), CUDA, RuntimeError("MPS backend out of memory (MPS allocated: 9 GB)")
    assert all(map(is_out_of_memory, (real.value, *others)))
    assert not is_out_of_memory(RuntimeError("shapes cannot be multiplied"))


def test_smaller_parts_add_up_to_the_same_step_and_are_remembered(monkeypatch):
    monkeypatch.setattr(static, "PIECE_DROPOUT", 0)
    chosen = Settings(encoder="corpus", device="cpu", epochs=1, batch=8)
    whole = train(DATA, chosen).scorer.primary.network.state_dict()
    sizes = limit(monkeypatch, 3)
    parted = train(DATA, chosen).scorer.primary.network.state_dict()
    assert sizes[0] == 8
    assert max(sizes[-6:]) <= 3
    torch.testing.assert_close(parted, whole, atol=2e-3, rtol=1e-3)


def test_it_fails_with_a_reason_once_one_document_is_too_much(monkeypatch):
    sizes = limit(monkeypatch, 0, MemoryError())
    with pytest.raises(LaffError, match="out of memory on cpu, even with one document"):
        train(DATA, CHOSEN)
    assert sizes[-1] == 1


def test_another_error_is_not_retried(monkeypatch):
    sizes = limit(monkeypatch, 0, RuntimeError("something else"))
    with pytest.raises(RuntimeError, match="something else"):
        train(DATA, CHOSEN)
    assert sizes == [12]


def test_a_job_that_the_system_killed_starts_smaller(monkeypatch):
    sizes = limit(monkeypatch, 99)
    train(DATA, CHOSEN, context=RunContext(kills=1))
    assert max(sizes) <= 4
    assert sum(sizes) == 2 * 24


def test_after_a_kill_a_frozen_encoder_reads_in_passes_of_a_quarter(monkeypatch, tmp_path):
    run, sizes = TransformerEncoder._run, []
    monkeypatch.setattr(
        TransformerEncoder, "_run", lambda *given: sizes.append(given[1].numel()) or run(*given)
    )
    monkeypatch.setitem(transformer.PIECES_AT_ONCE, "cpu", 1024)
    encoder = str(tiny_transformers.write(tmp_path / "encoder", "bert"))
    frozen = Settings(encoder=encoder, encoding="frozen", device="cpu", epochs=1)
    train(DATA, frozen, context=RunContext(kills=1))
    assert 128 < max(sizes) <= 256


def test_a_transformer_trains_and_predicts_in_smaller_passes(monkeypatch, tmp_path):
    run, room, refused = TransformerEncoder._run, [np.inf], []

    def limited(self, ids, mask):
        if ids.numel() > room[0]:
            refused.append(ids.numel())
            raise CUDA
        return run(self, ids, mask)

    monkeypatch.setattr(TransformerEncoder, "_run", limited)
    monkeypatch.setitem(transformer.PIECES_AT_ONCE, "cpu", 512)
    encoder = str(tiny_transformers.write(tmp_path, "bert"))
    chosen = Settings("transformer", encoder=encoder, device="cpu", epochs=1)
    model, unseen = train(DATA, chosen), corpora.examples("test", 8)
    expected = model.segment_vectors(unseen)

    room[0] = 50
    np.testing.assert_allclose(model.segment_vectors(unseen), expected, atol=0.02)
    assert refused
    refused.clear()
    assert all(found.labels for found in model.predict(unseen))
    assert not refused
    assert train(DATA, chosen).train_size == 24

    room[0] = 0
    with pytest.raises(LaffError, match="even with one window"):
        list(model.predict(unseen))
