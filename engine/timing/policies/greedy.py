"""Wave scheduling: the wave that issued last goes on while it can, and then the oldest."""

import numpy as np


def choose(waves: np.ndarray) -> int:
    for index in range(len(waves)):
        if waves[index]["issued_last"]:
            return index
    return 0
