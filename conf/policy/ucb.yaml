# mean + √(rho·ln n/t); UCB1 is rho=2
_target_: banditsweep.engine.policies.ucb.UCB
