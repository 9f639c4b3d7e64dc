# how ALG(UCB1)'s regret depends on Δ, α and n
defaults: [regret, _self_]
algorithm: alg
policy: ucb
delta: [0.07, 0.1, 0.14, 0.2, 0.28, 0.4, 0.56]
alpha: [0.1, 0.2, 0.4]
horizon: 1e8
trials: 128
