# always its mean
_target_: banditsweep.engine.families.constant.Constant
