"""Stable divisions of documents. Except by date, they keep a `family` of near-duplicates whole."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate
from typing import NamedTuple

from laff_core.corpus.near_duplicates import families
from laff_core.corpus.records import Split
from laff_core.errors import InputError

HELD_OUT_SHARE = 0.1
CHECK_SHARE = 0.2
# With fewer labelled documents than this, none can be spared.
FEWEST_TO_SPLIT = 30
# Holding out more than this would cost accuracy and buy nothing.
MOST_HELD_OUT = 4000


class Member(NamedTuple):
    """A labelled document. One that is being imported has no family yet, and perhaps no split."""

    near_duplicate_key: bytes
    family: int | None
    split: Split | None


def own_family(near_duplicate_key: bytes) -> int:
    return int.from_bytes(hashlib.blake2b(near_duplicate_key, digest_size=4).digest())


def draw(family: int, purpose: str) -> float:
    """A number from 0 to 1 that never changes, and that says nothing of another purpose's."""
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


def place(members: Sequence[Member]) -> list[tuple[int, Split]]:
    """Each member's family and split. What it has already, it keeps.

    A newcomer follows its near-duplicates. Other families go to dev and test a tenth each.
    """
    groups: dict[int, list[Member]] = {}
    firsts = families([member.near_duplicate_key for member in members])
    for first, member in zip(firsts, members, strict=True):
        groups.setdefault(first, []).append(member)
    numbers = {first: _family(group) for first, group in groups.items()}

    splits: dict[int, Split] = {}
    draws: dict[int, float] = {}
    for first, group in groups.items():
        if taken := Counter(member.split for member in group if member.split):
            # A link to a training document would make any other split's score dishonest.
            splits[first] = "train" if "train" in taken else taken.most_common(1)[0][0]
        elif len(members) >= FEWEST_TO_SPLIT and _can_spare(len(group), len(members)):
            value = draws[first] = draw(numbers[first], "split")
            share = HELD_OUT_SHARE
            splits[first] = "test" if value < share else "dev" if value < 2 * share else "train"
        else:
            splits[first] = "train"
    # By chance, a small corpus may have drawn nothing for a split.
    spare = sorted((x for x in draws if splits[x] == "train"), key=draws.__getitem__)
    present = {member.split for member in members} | set(splits.values())
    for split in ("dev", "test"):
        if split not in present and len(spare) >= FEWEST_TO_SPLIT // 2:
            splits[spare.pop(0)] = split
    return [
        (numbers[first] if member.family is None else member.family, member.split or splits[first])
        for first, member in zip(firsts, members, strict=True)
    ]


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


def _family(group: Sequence[Member]) -> int:
    known = (member.family for member in group if member.family is not None)
    return next(known, own_family(min(member.near_duplicate_key for member in group)))


def _can_spare(size: int, total: int) -> bool:
    """A very large family would swamp a held-out split, and starve training."""
    return size <= max(3, total / 50)
