# Kalvit and Zeevi's Figure 1: Monte Carlo on the exact curve
defaults: [beta, _self_]
delta: [0.02, 0.03, 0.04, 0.05, 0.06, 0.07, 0.08, 0.09, 0.1, 0.125, 0.15, 0.175, 0.2, 0.25, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9]
method: [auto, mc]
trials: 1000000
