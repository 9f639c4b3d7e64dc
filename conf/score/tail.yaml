# 1/shape of a Pareto arm
_target_: banditsweep.engine.ranking.scores.Tail
