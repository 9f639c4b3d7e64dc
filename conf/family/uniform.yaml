# on μ ± min(μ, 1 − μ), or on [low, high]
_target_: banditsweep.engine.families.uniform.Uniform
