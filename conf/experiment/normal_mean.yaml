# normal arms: the largest mean, with unknown variances
defaults: [finite, _self_]
family: normal
score: mean
arms: [{mean: 1, sd: 1}, {mean: 0.5, sd: 1}, {mean: 0, sd: 2}, {mean: -0.5, sd: 0.5}]
horizon: 1e12
trials: 256
