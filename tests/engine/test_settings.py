import pytest

from laff_core.engine.registry import RECIPES
from laff_core.engine.settings import (
    DEFAULT_ENCODER,
    HELP,
    MULTILINGUAL_ENCODER,
    Settings,
)
from laff_core.errors import InputError


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"epoch": 3}, "no setting 'epoch'"),
        ({"epochs": "0"}, "whole number"),
        ({"seed": "1.5"}, "whole number"),
        ({"gamma": "nan"}, "from 0 to 10"),
        ({"recipe": "slow"}, "Choose from fast"),
        ({"device": "gpu"}, "no device 'gpu'"),
        ({"loss": "hinge"}, "no loss 'hinge'"),
        ({"noise": "false"}, "Recipe fast has no setting 'noise'"),
        ({"recipe": "thesis", "noise": "maybe"}, "true"),
        ({"recipe": "transformer", "encoder": "corpus"}, "is static"),
        ({"recipe": "aplc", "proportions": "0.7,x"}, "not 'x'"),
        ({"recipe": "aplc", "proportions": "1,0"}, "above 0"),
        ({"recipe": "aplc", "proportions": "1,1", "clusters": 3}, "2 proportions for 3"),
    ],
)
def test_bad_settings_name_their_cause(values, message):
    with pytest.raises(InputError, match=message):
        Settings.parse(values)


def test_a_model_of_another_release_may_have_fewer_settings_or_more():
    stored = {"recipe": "fast", "loss": "focal", "added_later": 1}
    assert Settings.stored(stored) == Settings(loss="focal")


@pytest.mark.parametrize("recipe", RECIPES)
def test_settings_survive_a_round_trip(recipe):
    settings = Settings.parse({"recipe": recipe, "epochs": " 3 ", "device": "cuda:1"})
    assert (settings.epochs, Settings.parse(settings.as_dict())) == (3, settings)
    assert set(RECIPES[recipe].keys) <= HELP.keys()


@pytest.mark.parametrize(
    ("values", "language", "gpu", "expected"),
    [
        ({}, "en", True, (DEFAULT_ENCODER, "static", "bce")),
        ({}, "fi", False, (MULTILINGUAL_ENCODER, "static", "bce")),
        ({"encoder": "mine"}, "en", False, ("mine", "static", "bce")),
        ({"recipe": "transformer"}, "en", False, (DEFAULT_ENCODER, "fine-tuned", "bce")),
        ({"recipe": "thesis"}, "en", False, (DEFAULT_ENCODER, "static", "focal")),
        ({"recipe": "thesis", "encoder": "mine"}, "en", False, ("mine", "fine-tuned", "focal")),
        ({"recipe": "aplc"}, "en", False, (DEFAULT_ENCODER, "static", "bce")),
        ({"recipe": "aplc"}, "en", True, ("xlnet/xlnet-base-cased", "fine-tuned", "bce")),
        ({"recipe": "aplc", "encoder": "static"}, "en", True, (DEFAULT_ENCODER, "static", "bce")),
    ],
)
def test_what_is_left_to_the_recipe(values, language, gpu, expected):
    filled = Settings.parse(values).filled(language, gpu)
    assert (filled.encoder, filled.encoding, filled.loss) == expected
