# 1/σ²
_target_: banditsweep.engine.ranking.scores.InverseVariance
