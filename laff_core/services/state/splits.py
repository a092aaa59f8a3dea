"""Stable divisions of documents. Except by date, they keep a `family` of near-duplicates whole."""

import hashlib
import heapq
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import accumulate, groupby
from typing import NamedTuple

import numpy as np

from laff_core.corpus.near_duplicates import KEY_SIZE, joined_families
from laff_core.corpus.records import Split
from laff_core.errors import InputError

HELD_OUT_SHARE = 0.1
CHECK_SHARE = 0.2
# With fewer labelled documents than this, none can be spared.
FEWEST_TO_SPLIT = 30
# Holding out more than this would cost accuracy and buy nothing.
MOST_HELD_OUT = 4000
_CODES: tuple[Split | None, ...] = (None, "train", "dev", "test")


class FamilyMember(NamedTuple):
    """A labelled document. One that is being imported has no family yet, and perhaps no split."""

    near_duplicate_key: bytes
    family: int | None
    split: Split | None


def own_family(near_duplicate_key: bytes) -> int:
    return int.from_bytes(hashlib.blake2b(near_duplicate_key, digest_size=4).digest())


def draw(family: int, purpose: str) -> float:
    """A stable hash from 0 to 1, which is independent for each purpose."""
    digest = hashlib.blake2b(f"{purpose} {family}".encode(), digest_size=4).digest()
    return int.from_bytes(digest) / 2**32


def checks(family: int) -> bool:
    """Whether a dev document is in the part that only checks, and not in the part that fits."""
    return draw(family, "check") < CHECK_SHARE


def held_out(sizes: Mapping[int, int]) -> set[int]:
    """The training families that stand in for a missing dev split. `sizes` counts documents."""
    total = sum(sizes.values())
    if total < FEWEST_TO_SPLIT:
        return set()
    share = min(HELD_OUT_SHARE, MOST_HELD_OUT / total)
    draws = {x: draw(x, "hold out") for x, size in sizes.items() if _can_spare(size, total)}
    chosen = {family for family, value in draws.items() if value < share}
    return chosen or set(sorted(draws, key=draws.__getitem__)[:1])


def place(members: Iterable[FamilyMember]) -> Iterator[tuple[int, Split]]:
    """The family and split of each member that has no family yet. A split that it has, it keeps.

    A newcomer follows its near-duplicates. Other families go to dev and test a tenth each.
    """
    # In arrays, since there may be millions.
    keys, known, given = bytearray(), array("q"), bytearray()
    for member in members:
        keys += member.near_duplicate_key
        known.append(-1 if member.family is None else member.family)
        given.append(_CODES.index(member.split))
    total, firsts = len(known), joined_families(keys)

    def member_at(at: int) -> FamilyMember:
        key = bytes(keys[at * KEY_SIZE : (at + 1) * KEY_SIZE])
        return FamilyMember(key, None if known[at] < 0 else known[at], _CODES[given[at]])

    # These are by the position of a family's first member.
    numbers, chosen = array("q", bytes(8 * total)), bytearray(total)
    # The training families with the lowest draws, as a heap of negated draws.
    spare: list[tuple[float, int]] = []
    order = map(int, np.argsort(firsts, kind="stable"))
    for first, positions in groupby(order, firsts.__getitem__):
        group = [member_at(at) for at in positions]
        if all(member.family is not None for member in group):
            continue
        numbers[first] = _family(group)
        split, value = _split_of(group, numbers[first], total)
        chosen[first] = _CODES.index(split)
        if value is not None and split == "train":
            heapq.heappush(spare, (-value, -first))
            if len(spare) > FEWEST_TO_SPLIT:
                heapq.heappop(spare)
    # By chance, a small corpus may have drawn nothing for a split.
    spare.sort()
    for code in map(_CODES.index, ("dev", "test")):
        if code not in given and code not in chosen and len(spare) >= FEWEST_TO_SPLIT // 2:
            chosen[-spare.pop()[1]] = code
    return (
        (numbers[first], _CODES[given[at] or chosen[first]] or "train")
        for at, first in enumerate(firsts)
        if known[at] < 0
    )


def _split_of(group: Sequence[FamilyMember], family: int, total: int) -> tuple[Split, float | None]:
    """Where a family goes, and its draw if that decided."""
    if taken := Counter(member.split for member in group if member.split):
        # A link to a training document would make any other split's score dishonest.
        return "train" if "train" in taken else taken.most_common(1)[0][0], None
    if total < FEWEST_TO_SPLIT or not _can_spare(len(group), total):
        return "train", None
    value, share = draw(family, "split"), HELD_OUT_SHARE
    return "test" if value < share else "dev" if value < 2 * share else "train", value


def first_day(date: str) -> str:
    """A year or a month as its first day, so that all dates compare."""
    return date + "-01" * (2 - date.count("-"))


def date_cuts(dates: Iterable[str]) -> tuple[str | None, str]:
    """The days on which dev and test start, if each is to get about a tenth. No day is divided."""
    counts = Counter(map(first_day, dates))
    days = sorted(counts, reverse=True)
    if len(days) < 2:
        raise InputError(
            f"All of these documents are dated {days[0]}, so their dates cannot split them. "
            "Choose another split."
        )
    # How many documents there are from each day on. The oldest day always stays in train.
    newer = list(accumulate(counts[day] for day in days[:-1]))
    tenth = HELD_OUT_SHARE * counts.total()
    test = min(range(len(newer)), key=lambda at: abs(newer[at] - tenth))
    earlier = range(test + 1, len(newer))
    dev = min(earlier, key=lambda at: abs(newer[at] - newer[test] - tenth), default=None)
    return None if dev is None else days[dev], days[test]


def by_date(date: str | None, dev_from: str | None, test_from: str | None) -> Split:
    """A document without a date is not known to be new, so it goes to train."""
    if date and test_from and first_day(date) >= first_day(test_from):
        return "test"
    return "dev" if date and dev_from and first_day(date) >= first_day(dev_from) else "train"


def _family(group: Sequence[FamilyMember]) -> int:
    known = (member.family for member in group if member.family is not None)
    return next(known, own_family(min(member.near_duplicate_key for member in group)))


def _can_spare(size: int, total: int) -> bool:
    """A very large family would swamp a held-out split, and starve training."""
    return size <= max(3, total / 50)
