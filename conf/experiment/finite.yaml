# listed arms, against the lower bound
kind: finite
policy: kl_ucb
arms: [0.6, 0.5, 0.3]
horizon: 100000
trials: 1024
trials_with_tolerance: 1000000
