"""Random cycles through up to 2**32 nodes, at a cost that follows the nodes really visited."""

import numpy as np

_MIXING_ROUNDS = 4
_CHUNK = 2**16  # keeps the temporaries in the host's cache


def visiting_order(nodes: int, length: int, rng: np.random.Generator) -> np.ndarray:
    """The first `length` numbers of a pseudo-random permutation of range(nodes).

    Adding, multiplying by an odd number and xor-shifting each permute the integers of a given
    width. Counting up through them and dropping results that are too large repeats no node.
    """
    bits = max(nodes - 1, 1).bit_length()
    keys = rng.integers(2**32, size=(_MIXING_ROUNDS, 2), dtype=np.uint32)
    order = np.empty(length, np.uint32)
    filled = 0
    for start in range(0, 2**bits, _CHUNK):
        mixed = np.arange(start, min(start + _CHUNK, 2**bits), dtype=np.uint32)
        for addend, multiplier in keys:
            mixed += addend
            mixed *= multiplier | 1
            mixed &= 2**bits - 1
            mixed ^= mixed >> (bits + 1) // 2
        kept = mixed[mixed <= nodes - 1][: length - filled]
        order[filled : filled + len(kept)] = kept
        filled += len(kept)
        if filled == length:
            break
    return order


def link(words: np.ndarray, order: np.ndarray) -> None:
    """Make each word in `order` hold the index of the next, and the last that of the first."""
    words[order[:-1]] = order[1:]
    words[order[-1]] = order[0]
