# IMED with the Bernoulli divergence
_target_: banditsweep.engine.policies.imed.IMED
