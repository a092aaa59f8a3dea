import random
from collections import Counter
from contextlib import suppress
from types import SimpleNamespace

import pytest

from laff_core.auth import rate_limiter as limits
from laff_core.auth.rate_limiter import RateLimiter, TooManyAttemptsError


@pytest.fixture
def clock():
    return SimpleNamespace(now=0.0)


@pytest.fixture
def attempts(clock):
    return RateLimiter(lambda: clock.now)


def taken(attempts, tries):
    """How many of these pairs of a name and an address get as far as their password."""
    count = 0
    for name, address in tries:
        with suppress(TooManyAttemptsError):
            count += bool(attempts.begin(name, address))
    return count


def test_one_address_cannot_lock_a_person_out_and_has_to_wait(attempts, clock):
    assert taken(attempts, [("admin-1", "192.0.2.1")] * 50) == limits.PER_NAME_AND_ADDRESS
    attempts.succeeded(attempts.begin("admin-1", "192.0.2.2"))
    clock.now = 100
    with pytest.raises(TooManyAttemptsError) as refusal:
        attempts.begin("admin-1", "192.0.2.1")
    assert refusal.value.seconds == limits.WINDOW_SECONDS - 100
    clock.now += refusal.value.seconds
    attempts.begin("admin-1", "192.0.2.1")


def test_neither_many_addresses_nor_many_names_get_round_it(attempts):
    assert taken(attempts, (("admin-1", f"192.0.2.{n}") for n in range(99))) == limits.PER_NAME
    assert taken(attempts, ((str(n), f"2001:db8::{n}") for n in range(99))) == limits.PER_ADDRESS


def test_logging_in_forgives_ones_own_slips_and_no_guess_at_others(attempts):
    for _ in range(50):
        attempts.begin("curator-1", "192.0.2.1")
        attempts.succeeded(attempts.begin("curator-1", "192.0.2.1"))
    guesses = 0
    for _ in range(20):
        guesses += taken(attempts, [("admin-1", "192.0.2.1")])
        attempts.succeeded(attempts.begin("curator-1", "192.0.2.1"))
    assert guesses == limits.PER_NAME_AND_ADDRESS


def test_a_flood_takes_bounded_memory_and_frees_no_name(attempts, clock, monkeypatch):
    monkeypatch.setattr(limits, "MOST_REMEMBERED", 100)
    taken(attempts, [("admin-1", "192.0.2.1")] * 5)
    assert taken(attempts, ((str(n), f"2001:db8:{n}::") for n in range(1000))) == 95
    assert not taken(attempts, [("admin-1", "192.0.2.1")])
    clock.now = limits.WINDOW_SECONDS
    attempts.succeeded(attempts.begin("admin-1", "192.0.2.1"))
    assert not attempts._failed and not attempts._counts


def test_no_window_ever_holds_more_than_its_limit(attempts, clock):
    rng, passed = random.Random(1), []
    for _ in range(1500):
        clock.now += rng.random()
        pair = f"name-{rng.randrange(7)}", f"192.0.2.{rng.randrange(5)}"
        if taken(attempts, [pair]):
            passed.append((clock.now, *pair))
            recent = [x[1:] for x in passed if x[0] > clock.now - limits.WINDOW_SECONDS]
            singly = Counter(key for pair in recent for key in pair)
            assert recent.count(pair) <= limits.PER_NAME_AND_ADDRESS
            assert singly[pair[0]] <= limits.PER_NAME and singly[pair[1]] <= limits.PER_ADDRESS
    assert len(passed) > 100
