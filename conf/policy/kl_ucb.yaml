# Cowan and Katehakis's generic policy
_target_: banditsweep.engine.policies.kl_ucb.KLUCB
