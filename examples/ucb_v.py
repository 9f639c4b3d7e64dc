"""UCB-V, after Audibert, Munos and Szepesvári: the bonus shrinks with the arm's observed variance."""

import math

import banditsweep


class UCBV(banditsweep.MomentsPolicy):
    zeta: float = 1.2

    def index(self, arm, n, rng):
        level = self.zeta * banditsweep.log(n) / arm.pulls
        return arm.mean + math.sqrt(2 * level * arm.squares / arm.pulls) + 3 * level
