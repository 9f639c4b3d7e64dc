"""Rewards on [0, 1] with P(X ≤ x) = xᵃ, where a follows from the mean."""

import banditsweep


class Power(banditsweep.Family):
    mean: float
    bounds = (0.0, 1.0)

    def draw(self, rng):
        return banditsweep.exp(-rng.standard_exponential() * (1 - self.mean) / self.mean)
