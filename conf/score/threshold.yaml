# P(X > kappa)
_target_: banditsweep.engine.ranking.scores.Exceedance
