# a coin
_target_: banditsweep.engine.families.binomial.Bernoulli
