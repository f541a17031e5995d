"""Wave scheduling: the wave that has gone longest without issuing."""

import numpy as np


def choose(waves: np.ndarray) -> int:
    best = 0
    for index in range(len(waves)):
        if waves[index]["last_issue"] < waves[best]["last_issue"]:
            best = index
    return best
