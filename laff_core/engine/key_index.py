"""A hash table with open addressing, from whole numbers to their positions in an array."""

from typing import NamedTuple

import numpy as np

from laff_core.engine.arrays import Array, kernel

# Most of what is looked for is not there, which an empty slot says at once.
SLOTS_A_KEY = 4


class KeyIndex(NamedTuple):
    """Distinct keys. Finding one is several times quicker than by binary search."""

    keys: Array
    slots: Array  # Positions in `keys`, or -1. Their number is a power of two.

    @classmethod
    def of(cls, keys: Array) -> "KeyIndex":
        slots = np.full(1 << (SLOTS_A_KEY * len(keys)).bit_length(), -1, np.int32)
        index = cls(keys.astype(np.int64, copy=False), slots)
        _probe(*index, index.keys, True)
        return index

    def positions(self, wanted: Array) -> Array:
        """The position of each wanted key, or -1."""
        return _probe(*self, wanted, False)


@kernel
def _probe(keys: Array, slots: Array, wanted: Array, enter: bool) -> Array:
    """Linear probing. With `enter`, each wanted key takes the empty slot where its search ends."""
    found, mask = np.empty(len(wanted), np.int64), len(slots) - 1
    # A pass without branches lets the processor fetch many slots from memory at once.
    for at in range(len(wanted)):
        found[at] = slots[wanted[at] * 0x2545F4914F6CDD1D >> 32 & mask]
    for at in range(len(wanted)):
        if enter or (found[at] >= 0 and keys[found[at]] != wanted[at]):
            slot = wanted[at] * 0x2545F4914F6CDD1D >> 32 & mask
            while slots[slot] >= 0 and keys[slots[slot]] != wanted[at]:
                slot = (slot + 1) & mask
            if enter:
                slots[slot] = at
            found[at] = slots[slot]
    return found
