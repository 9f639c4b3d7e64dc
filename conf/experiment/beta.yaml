# β against Δ, by the best method for each cell
kind: beta
delta: range(0.05,1,0.05)
method: auto
trials: 100000
trials_with_tolerance: 1000000000
