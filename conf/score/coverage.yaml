# the length of the support
_target_: banditsweep.engine.ranking.scores.Coverage
