# Thompson sampling with a Beta posterior
_target_: banditsweep.engine.policies.ts_beta.BetaThompson
