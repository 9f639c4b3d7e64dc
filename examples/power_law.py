"""The threshold θₘ = scale·m^power."""

import banditsweep


class PowerLaw(banditsweep.Threshold):
    scale: float = 0.5
    power: float = 0.6
    regular = True

    def theta(self, m):
        return self.scale * m**self.power
