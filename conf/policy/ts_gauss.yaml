# Thompson sampling with a normal posterior
_target_: banditsweep.engine.policies.ts_gauss.GaussianThompson
