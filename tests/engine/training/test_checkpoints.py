"""A training that is stopped goes on from its checkpoints, to the very same model."""

from itertools import count

import pytest
from safetensors.numpy import load_file

from laff_core.context import RunContext
from laff_core.engine.recipes import train
from laff_core.engine.settings import Settings
from laff_core.engine.training import checkpoints, loop
from laff_core.engine.training.stepping import Stepper
from laff_core.errors import CancelledError
from tests import corpora, tiny_transformers, trained

DATA = corpora.training_set(24, 5)


@pytest.fixture
def steps(monkeypatch):
    """The number of each step that is taken. There is a checkpoint after every third."""
    taken, step, clock = [], Stepper.step, count()

    def counted(self, batch, rate, number):
        taken.append(number)
        return step(self, batch, rate, number)

    trained.hurry(monkeypatch)
    monkeypatch.setattr(Stepper, "step", counted)
    monkeypatch.setattr(checkpoints, "monotonic", lambda: len(taken) + next(clock) / 1e6)
    monkeypatch.setattr(checkpoints, "FEWEST_SECONDS", 2.5)
    monkeypatch.setattr(checkpoints, "WORK_A_WRITE", 0)
    return taken


def settings(recipe="fast", **chosen):
    return Settings.parse({"recipe": recipe, "encoder": "corpus", "device": "cpu"} | chosen)


def stop(folder, chosen, steps, after, data=DATA):
    def listener(progress):
        if len(steps) >= after:
            raise CancelledError

    steps.clear()
    with pytest.raises(CancelledError):
        train(data, chosen, listener, context=RunContext(folder))


def outcome(folder, chosen, steps, job=None):
    """The model's numbers, and its curves."""
    (folder := folder / "model").mkdir(exist_ok=True)
    reports = []
    steps.clear()
    train(DATA, chosen, reports.append, context=RunContext(job)).save(folder)
    weights = load_file(folder / "weights.safetensors")
    return {k: v.tobytes() for k, v in weights.items()}, [x.curves for x in reports if x.curves]


@pytest.mark.parametrize("recipe", ["fast", "transformer", "thesis", "aplc"])
def test_a_resumed_training_gives_the_same_model(recipe, steps, tmp_path):
    encoder = tiny_transformers.write(tmp_path, "bert") if recipe == "transformer" else "corpus"
    chosen = settings(recipe, epochs=3, batch=5, encoder=encoder)
    expected, total = outcome(tmp_path, chosen, steps), len(steps)
    assert total == (30 if recipe == "thesis" else 15)
    (job := tmp_path / "job").mkdir()
    # Within the first epoch, and then within the last network's last but one.
    stop(job, chosen, steps, after=4)
    stop(job, chosen, steps, after=total - 3 - 5)
    assert steps[0] == 4
    assert outcome(tmp_path, chosen, steps, job) == expected
    assert steps == list(range(10, 16))
    assert outcome(tmp_path, chosen, steps, job) == expected
    assert not steps


def test_early_stopping_goes_on_where_it_was(steps, tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "_clearly_worse", lambda scores, best: len(best) > 0)
    chosen = settings(epochs=9, batch=5)
    expected = outcome(tmp_path, chosen, steps)
    assert len(steps) == 15
    (job := tmp_path / "job").mkdir()
    stop(job, chosen, steps, after=13)
    assert outcome(tmp_path, chosen, steps, job) == expected
    assert steps == [13, 14, 15]


def test_a_damaged_or_foreign_checkpoint_is_ignored(steps, tmp_path):
    chosen = settings(epochs=1, batch=5)
    stop(tmp_path, chosen, steps, after=4)
    [file] = tmp_path.iterdir()
    sound = file.read_bytes()
    flipped = sound[:-999] + bytes([sound[-999] ^ 1]) + sound[-998:]
    for damaged in (b"", sound[:-1], flipped, sound.replace(b'step\\": 3', b'step\\": 4')):
        assert damaged != sound
        file.write_bytes(damaged)
        stop(tmp_path, chosen, steps, after=1)
        assert steps == [1]
    file.write_bytes(sound)
    stop(tmp_path, settings(epochs=1, batch=5, seed=1), steps, after=1)
    assert steps == [1]
    stop(tmp_path, chosen, steps, after=1, data=corpora.training_set(24, 5, seed=1))
    assert steps == [1]
    stop(tmp_path, chosen, steps, after=1)
    assert steps == [4]


@pytest.mark.parametrize(
    "error", [OSError(28, "No space left"), RuntimeError("Allocator: can't allocate memory")]
)
def test_training_goes_on_when_a_checkpoint_cannot_be_written(error, steps, tmp_path, monkeypatch):
    def full(arrays, path, metadata):
        path.write_bytes(b"half")
        raise error

    monkeypatch.setattr(checkpoints, "save_file", full)
    stop(tmp_path, settings(epochs=1, batch=5), steps, after=5)
    assert not list(tmp_path.iterdir())
