# normal arms: the least variance
defaults: [finite, _self_]
family: normal
score: variance
arms: [{mean: 2, sd: 1}, {mean: 2, sd: 1.4}, {mean: 2, sd: 2}]
horizon: 1e12
trials: 256
