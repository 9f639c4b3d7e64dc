"""The mathematics: a cell and a block number give mergeable sums. No Ray, Hydra, Polars or results files."""
