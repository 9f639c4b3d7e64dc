# UCB-COVERAGE: the longest support
defaults: [finite, _self_]
family: union
score: coverage
arms:
  - intervals: [[0.05, 0.45], [0.55, 0.93]]
  - intervals: [[0.21, 0.62]]
  - intervals: [[0.03, 0.17], [0.61, 0.78]]
horizon: 1e7
trials: 256
