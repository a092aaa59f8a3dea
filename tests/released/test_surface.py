"""Commands, routes and names that were released are still there, and new ones are pinned."""

import pytest

from tests.released import surface


@pytest.fixture(scope="module")
def now(tmp_path_factory):
    return surface.flat(surface.current(tmp_path_factory.mktemp("surface")))


def test_nothing_that_was_promised_is_broken(now):
    faults = surface.broken(surface.pinned(), now)
    advice = "Users rely on these. Bring them back, beside any new way, and leave surface.txt be:"
    assert not faults, "\n".join([advice, *faults])


def test_all_that_is_offered_is_pinned(now):
    news = surface.added(surface.pinned(), now)
    advice = "To promise these for good, document them and run `python -m tests.released.surface`:"
    assert not news, "\n".join([advice, *news])


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        ({"laff a --b": None}, "laff a --b is gone"),
        ({"laff a --b": ["value", "default=2"]}, "laff a --b has lost default=1"),
        ({"laff a --b": ["value", "default=1", "required"]}, "laff a --b is now required"),
        ({"laff a --c": ["required"]}, "laff a --c is now required"),
        ({"laff a --c": ["value"]}, None),
        ({"laff d": [], "laff d argument 1": ["required"]}, None),
    ],
)
def test_a_break_is_told_from_an_addition(change, fault):
    then = {"laff a": [], "laff a --b": ["value", "default=1"]}
    now = {subject: words for subject, words in (then | change).items() if words is not None}
    assert surface.broken(then, now) == ([fault] if fault else [])
    assert fault or surface.added(then, now)
