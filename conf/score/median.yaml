# the median
_target_: banditsweep.engine.ranking.scores.Median
