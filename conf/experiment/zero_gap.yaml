# Kalvit and Zeevi's Figure 2: how two equal arms share the plays
kind: zero_gap
policy: [ucb, ts_beta, ts_gauss]
horizon: 10000
trials: 5000
trials_with_tolerance: 1000000
