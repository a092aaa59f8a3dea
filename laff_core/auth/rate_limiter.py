"""Limits on guessing passwords."""

import ipaddress
import math
import time
from collections import Counter, deque
from collections.abc import Callable
from threading import Lock
from typing import NamedTuple

from laff_core.errors import LaffError

WINDOW_SECONDS = 300
# One address runs out before the name does, so it cannot lock the name's owner out.
PER_NAME_AND_ADDRESS, PER_NAME, PER_ADDRESS = 5, 20, 30
# When so many have failed, every attempt waits. To forget the oldest would reward a flood.
MOST_REMEMBERED = 20_000


class TooManyAttemptsError(LaffError):
    """A login was refused by the rate limiter."""

    def __init__(self, seconds: float) -> None:
        self.seconds = max(math.ceil(seconds), 1)
        wait = "a minute" if self.seconds <= 60 else f"{math.ceil(self.seconds / 60)} minutes"
        super().__init__(f"There have been too many attempts. Try again in {wait}.")


class Attempt(NamedTuple):
    """One login attempt, as the rate limiter counts it."""

    time: float
    # The hashes of what it counts against, so that a long name takes no more memory.
    keys: tuple[int, int, int]


class RateLimiter:
    """A rate limiter for logins.

    An attempt counts as failed from its start, so that many at once gain nothing.
    """

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._lock = Lock()
        self._failed: deque[Attempt] = deque()
        self._counts: Counter[int] = Counter()

    def begin(self, name: str, address: str) -> Attempt:
        network = _network(address)
        keys = hash((name, network)), hash((name, None)), hash((None, network))
        limits = PER_NAME_AND_ADDRESS, PER_NAME, PER_ADDRESS
        with self._lock:
            now = self._clock()
            while self._failed and self._failed[0].time + WINDOW_SECONDS <= now:
                self._uncount(self._failed.popleft())
            spent = [x for x, limit in zip(keys, limits, strict=True) if self._counts[x] >= limit]
            oldest = [next(x for x in self._failed if key in x.keys) for key in spent]
            if len(self._failed) >= MOST_REMEMBERED:
                oldest.append(self._failed[0])
            if oldest:
                raise TooManyAttemptsError(max(oldest).time + WINDOW_SECONDS - now)
            self._failed.append(attempt := Attempt(now, keys))
            self._counts.update(keys)
        return attempt

    def succeeded(self, attempt: Attempt) -> None:
        """Forget a successful attempt, and the same person's failures before it."""
        with self._lock:
            for own in [x for x in self._failed if x.keys == attempt.keys]:
                self._failed.remove(own)
                self._uncount(own)

    def _uncount(self, attempt: Attempt) -> None:
        for key in attempt.keys:
            self._counts[key] -= 1
            if not self._counts[key]:
                del self._counts[key]


def _network(address: str) -> str:
    """One IPv6 subscriber has a whole /64."""
    try:
        six = ipaddress.IPv6Address(address)
    except ValueError:
        return address
    return str(six.ipv4_mapped or int(six) >> 64)
