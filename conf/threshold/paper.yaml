# Proposition 1's sequence, with m0 and gamma
_target_: banditsweep.engine.survival.threshold.PaperThreshold
