import pytest

from laff_core.services.models.estimates import roughly


@pytest.mark.parametrize(
    ("seconds", "words"),
    [
        (12, "under a minute"),
        (70, "about a minute"),
        (7 * 60 + 10, "about 7 minutes"),
        (43 * 60, "about 45 minutes"),
        (95 * 60, "about 1.5 hours"),
        (11.3 * 3600, "about 11 hours"),
        (100 * 3600, "about 4 days"),
    ],
)
def test_an_estimate_is_worded_roughly(seconds, words):
    assert roughly(seconds) == words
