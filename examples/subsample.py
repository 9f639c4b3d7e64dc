"""UCB1 on a fixed subsample of the reservoir."""

import numpy as np

import banditsweep


class Subsample(banditsweep.Algorithm):
    size: int = 8

    def run(self, bandit, rng):
        size = min(int(self.size), bandit.horizon)
        arms, pulls, totals = np.zeros(size, np.int64), np.ones(size), np.zeros(size)
        for i in range(size):
            arms[i] = bandit.draw()
            totals[i] = bandit.play(arms[i])
        for n in range(size, bandit.horizon):
            i = np.argmax(totals / pulls + np.sqrt(2 * np.log(n) / pulls))
            totals[i] += bandit.play(arms[i])
            pulls[i] += 1
