"""Cowan and Katehakis's generalized ranking: scores, and a model for each family."""
