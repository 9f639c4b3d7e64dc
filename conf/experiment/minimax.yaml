# ALG(UCB1)'s worst regret over Δ, against n
defaults: [scaling, _self_]
delta: [0.02, 0.03, 0.04, 0.045, 0.05, 0.055, 0.06, 0.07, 0.08, 0.1, 0.14, 0.2, 0.4]
alpha: 0.3
horizon: 1e6
