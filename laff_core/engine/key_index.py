"""A hash table with open addressing, from whole numbers to their positions."""

import numpy as np

from laff_core.engine.arrays import Array, kernel

# Most of what is looked for is not there, which an empty slot says at once.
SLOTS_A_KEY = 3


class KeyIndex:
    """Distinct keys in the order given. Finding one is several times quicker than bisecting."""

    def __init__(self, keys: Array | None = None) -> None:
        self._size, self._keys = 0, np.zeros(0, np.int64)  # With spare room at the end.
        self._slots = np.full(1, -1, np.int32)  # Positions or -1. Their number is a power of two.
        if keys is not None:
            self.extend(keys)

    def __len__(self) -> int:
        return self._size

    def extend(self, keys: Array) -> None:
        """Add keys that it lacks. No other thread may be using it."""
        first, self._size = self._size, self._size + len(keys)
        self._keys = with_room(self._keys, self._size)
        self._keys[first : self._size] = keys
        if SLOTS_A_KEY * self._size > len(self._slots):
            first, room = 0, 1 << (SLOTS_A_KEY * self._size).bit_length()
            self._slots = np.full(room, -1, np.int32)
        _probe(self._keys, self._slots, self._keys[first : self._size], first)

    def positions(self, wanted: Array) -> Array:
        """The position of each wanted key, or -1."""
        return _probe(self._keys, self._slots, wanted, -1)


def with_room(array: Array, size: int) -> Array:
    """The array, or a longer copy if it has fewer entries. Growing by half keeps copying linear."""
    if size <= len(array):
        return array
    return np.concatenate([array, np.zeros(max(size - len(array), len(array) // 2), array.dtype)])


@kernel
def _probe(keys: Array, slots: Array, wanted: Array, first: int) -> Array:
    """Linear probing. Unless `first` is -1, the wanted keys are entered from that position on."""
    found, mask = np.empty(len(wanted), np.int64), len(slots) - 1
    # A pass without branches lets the processor fetch many slots from memory at once.
    for at in range(len(wanted)):
        found[at] = slots[wanted[at] * 0x2545F4914F6CDD1D >> 32 & mask]
    for at in range(len(wanted)):
        if first >= 0 or (found[at] >= 0 and keys[found[at]] != wanted[at]):
            slot = wanted[at] * 0x2545F4914F6CDD1D >> 32 & mask
            while slots[slot] >= 0 and keys[slots[slot]] != wanted[at]:
                slot = (slot + 1) & mask
            if first >= 0:
                slots[slot] = first + at
            found[at] = slots[slot]
    return found
