# with mean and sd
_target_: banditsweep.engine.families.normal.Normal
