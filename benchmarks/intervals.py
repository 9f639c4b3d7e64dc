"""How often 95% intervals hold the true value, over many seeds."""

import argparse
import math
import tempfile

import polars as pl

import banditsweep
from banditsweep.analysis.columns import at_horizon
from banditsweep.analysis.tables import markdown

TARGET = 0.93
REGRET = {"experiment": "regret", "delta": 0.4, "alpha": 0.3, "horizon": 2000}
TS = REGRET | {"algorithm": "alg", "policy": "ts_beta", "horizon": 10_000}
CELLS = {
    "mc, Δ = 0.1": ({"experiment": "beta", "method": "mc", "delta": 0.1}, 5000, 0.1),
    "rare, Δ = 0.2, m0 = 11": ({"experiment": "beta", "method": "rare", "delta": 0.2, "m0": 11}, 5000, 0.2),
    "rare, Δ = 0.05": ({"experiment": "beta", "method": "rare", "delta": 0.05}, 5000, 0.2),
    "ETC, n = 2,000": (REGRET | {"algorithm": "etc"}, 300, 0.03),
    "ALG(UCB1), n = 2,000": (REGRET | {"algorithm": "alg", "policy": "ucb"}, 300, 0.03),
    "ALG(Beta-TS), n = 10⁴": (TS, 1000, 0.25),
}


def finals(keys):
    with tempfile.TemporaryDirectory() as out:
        return at_horizon(banditsweep.run(**keys, out=out, figures=False, progress=False).results)


def truth(keys):
    """The lattice recursion for β, and otherwise two million trials on a seed of their own."""
    larger = {"method": "exact"} if keys["experiment"] == "beta" else {"trials": 2_000_000, "seed": 10**9}
    return finals(keys | larger)["estimate"].item()


def measure(name, keys, trials, rtol, seeds):
    value = truth(keys)
    for stopping, budget in ((f"{trials:,} trials", {"trials": trials}), (f"rtol={rtol}", {"rtol": rtol})):
        rows = finals(keys | budget | {"seed": seeds})
        covered = ((rows["ci_low"] <= value) & (value <= rows["ci_high"])).mean()
        typical = int(rows["trials"].median())
        yield {"cell": name, "budget": stopping, "median trials": typical, "covered": covered}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=1000)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    arguments = parser.parse_args()
    seeds = range(arguments.first, arguments.first + arguments.seeds)
    table = pl.DataFrame([row for name, cell in CELLS.items() for row in measure(name, *cell, seeds)])
    print(markdown(table))
    print(f"\nA share of 0.95 is measured to ± {math.sqrt(0.95 * 0.05 / len(seeds)):.3f}.")
    if (table["covered"] < TARGET).any():
        raise SystemExit(f"some intervals cover under {TARGET:.0%}")
