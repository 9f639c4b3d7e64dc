# the mean of draws coin flips
_target_: banditsweep.engine.families.binomial.Binomial
