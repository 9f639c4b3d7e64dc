# a random arm with probability min(1, cK/n)
_target_: banditsweep.engine.policies.eps_greedy.EpsilonGreedy
