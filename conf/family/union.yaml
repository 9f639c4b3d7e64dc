# uniform on disjoint intervals
_target_: banditsweep.engine.families.union.Union
