# both papers in one sweep
parts: [figure1, regret, scaling, minimax, zero_gap, pareto, coverage, uniform, normal_mean, normal_variance, normal_threshold]
