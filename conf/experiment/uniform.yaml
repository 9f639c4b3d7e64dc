# UCB-UNIFORM: the largest mean on an unknown interval
defaults: [finite, _self_]
family: uniform
score: mean
arms: [{low: 0, high: 10}, {low: 0, high: 8}, {low: 1, high: 6}, {low: 2, high: 5}]
horizon: 1e12
trials: 256
