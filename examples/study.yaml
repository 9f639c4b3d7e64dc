# UCB-V at two settings beside UCB1, as ALG's playing rule.
label: UCB-V against UCB1
experiment: regret
algorithm: alg
policy:
  - ucb
  - _target_: ucb_v.UCBV
    zeta: [0.3, 1.2]
delta: [0.2, 0.4]
mid: 0.25
horizon: 1e4
trials: 2000
