# What every preset starts from. A list is an axis of the grid.
defaults:
  - _self_
  - experiment@_global_: figure1

seed: 0
mid: 0.5
family: bernoulli
threshold: paper
policy: ucb
