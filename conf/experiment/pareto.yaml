# UCB-PARETO: the largest mean
defaults: [finite, _self_]
family: pareto
score: mean
arms: [{shape: 2, scale: 1.5}, {shape: 3, scale: 1}, {shape: 4, scale: 1.5}]
horizon: 1e12
trials: 256
