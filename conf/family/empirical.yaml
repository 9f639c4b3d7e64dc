# values with weights
_target_: banditsweep.engine.families.empirical.Empirical
