import pytest

from laff_core import InputError
from laff_core.research.experiments.catalogue import EXPERIMENTS
from laff_core.research.experiments.plan import Setup, runs_of


def runs(name, digest="data", **settings):
    return {run.arm: run for run in runs_of(Setup(name, settings=settings), digest)}


def test_experiments_share_the_runs_that_they_have_in_common():
    keys = {name: {run.key for run in runs(name).values()} for name in EXPERIMENTS}
    assert all(len(keys[name]) == len(entry.arms) for name, entry in EXPERIMENTS.items())
    assert keys["strategies"] < keys["noise"]
    assert keys["sentence-level"] < keys["noise"] | keys["focal-loss"]
    assert len(keys["focal-loss"] & keys["other-losses"] & keys["pfastrexml"]) == 1
    assert len(keys["aplc-clusters"] & keys["aplc-proportions"]) == 1


def test_a_run_depends_on_its_data_and_settings_however_they_are_spelled():
    def key(**options):
        return runs("strategies", **options)["with NOISE"].key

    assert key() == key(neighbours="7") == key(seed="0")
    assert key(epochs=2) == key(epochs=" 2")
    assert len({key(), key(epochs=2), key(seed=1), key(digest="other")}) == 4


def test_a_setting_goes_to_every_run_that_takes_it():
    sentences, documents = runs("sentence-level", epochs="2", neighbours="5").values()
    assert (sentences.settings["epochs"], documents.settings["epochs"]) == (2, 2)
    assert sentences.settings["neighbours"] == 5 and "neighbours" not in documents.settings
    tree = runs("pfastrexml", epochs="2", seed="4")["label tree"]
    assert tree.settings == {"recipe": "label-tree", "seed": 4}


@pytest.mark.parametrize(
    ("name", "settings", "message"),
    [
        ("focal-loss", {"loss": "bce"}, "chooses 'loss' itself"),
        ("noise", {"recipe": "fast"}, "chooses 'recipe' itself"),
        ("noise", {"divisor": "2"}, "No run of noise has a setting 'divisor'"),
        ("noise", {"epochs": "many"}, "epochs"),
        ("nois", {}, "There is no experiment 'nois'"),
    ],
)
def test_mistakes_are_named(name, settings, message):
    with pytest.raises(InputError, match=message):
        runs(name, **settings)


def test_every_claim_is_about_its_experiments_arms():
    for entry in EXPERIMENTS.values():
        named = {side.arm for claim in entry.claims for side in (claim.ahead, claim.behind)}
        assert named and named <= {arm.name for arm in entry.arms}
