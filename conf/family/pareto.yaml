# with shape and scale
_target_: banditsweep.engine.families.pareto.Pareto
