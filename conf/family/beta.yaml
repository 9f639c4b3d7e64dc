# Beta(cμ, c(1 − μ)) with c = concentration
_target_: banditsweep.engine.families.beta.Beta
