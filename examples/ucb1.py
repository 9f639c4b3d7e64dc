"""UCB1 again, with the work on the clock and the work on the played arm taken out of the index."""

import math

import banditsweep


class UCB1(banditsweep.Policy):
    monotone = True

    def level(self, now):
        return math.sqrt(2 * banditsweep.log(now.n))

    def summary(self, arm):
        return arm.total / arm.pulls, math.sqrt(1 / arm.pulls)

    def index(self, summary, level, rng):
        mean, width = summary
        return mean + level * width
