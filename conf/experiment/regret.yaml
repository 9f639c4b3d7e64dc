# regret against n with countably many arms
kind: regret
algorithm: [alg, etc]
policy: [ucb, ts_gauss, ts_beta]
delta: 0.4
alpha: 0.5
guard: true
commit: best
horizon: 100000
trials: 4096
trials_with_tolerance: 1000000
