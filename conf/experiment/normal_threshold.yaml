# normal arms: the largest P(X > κ), with known variances
defaults: [finite, _self_]
family: normal
score: threshold
arms: [{mean: 0, sd: 3}, {mean: 1, sd: 0.8}, {mean: 0.5, sd: 1}, {mean: -1, sd: 1.5}]
horizon: 1e12
trials: 256
kappa: 2
