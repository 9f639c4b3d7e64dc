"""Rank Pareto and uniform arms by a quantile."""

import banditsweep


class Quantile(banditsweep.Score):
    q: float = 0.9

    def pareto(self, shape, scale):
        return scale * banditsweep.exp(-banditsweep.log(1 - self.q) / shape)

    def uniform(self, low, high):
        return low + self.q * (high - low)
