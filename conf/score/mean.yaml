# the mean
_target_: banditsweep.engine.ranking.scores.Mean
