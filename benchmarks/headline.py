"""The fixed cells behind the headline ratios, and the cost of long horizons."""

import argparse
import runpy
from pathlib import Path

import polars as pl
import timing

from banditsweep.analysis.tables import markdown
from banditsweep.request import make_request

ZERO_GAP = {"experiment": "zero_gap", "horizon": 10**4}
ALG = {"experiment": "regret", "algorithm": "alg", "policy": "ucb", "delta": 0.2, "alpha": 0.3}
BETA = {"experiment": "beta", "method": "mc"}
CELLS = {
    "β, Bernoulli, Δ = 0.1": BETA | {"delta": 0.1},
    "β, Bernoulli, Δ = 0.15": BETA | {"delta": 0.15},
    "β, Beta family, Δ = 0.15": BETA | {"delta": 0.15, "family": "beta"},
    "zero gap, UCB1, n = 10⁴": ZERO_GAP | {"policy": "ucb"},
    "zero gap, Beta-TS, n = 10⁴": ZERO_GAP | {"policy": "ts_beta"},
    "zero gap, Gaussian-TS, n = 10⁴": ZERO_GAP | {"policy": "ts_gauss"},
    "ALG(UCB1), n = 10⁵": ALG | {"horizon": 10**5},
    "ALG(UCB1), Beta family, n = 10⁵": ALG | {"horizon": 10**5, "family": "beta"},
    "ALG(UCB1), n = 10⁹ (baseline extrapolated)": ALG | {"horizon": 10**9},
    "ALG(UCB1), n = 10¹² (baseline extrapolated)": ALG | {"horizon": 10**12},
    "ETC, n = 10¹²": ALG | {"algorithm": "etc", "horizon": 10**12},
}
ROUNDS = 5
"""A shared machine's speed drifts, so the contestants take turns and the median ratio counts."""
MODELS = ("finite", "pareto", "uniform", "normal_mean", "normal_variance", "normal_threshold", "coverage")


def ratios(name, keys, peers):
    keys = {key: value for key, value in keys.items() if key != "policy" or keys.get("algorithm") != "etc"}
    rounds = []
    for _ in range(ROUNDS):
        ours = timing.time_banditsweep(keys, 1)
        others = {"plain Numba": timing.time_plain(keys, 0.5), "JAX": timing.time_peer(peers, "jax", keys)}
        others["SMPyBandits"] = timing.time_peer(peers, "smpybandits", keys)
        faster = {library: other and other.seconds / ours.seconds for library, other in others.items()}
        rounds.append({"µs a trial": ours.seconds * 1e6} | faster)
    medians = pl.DataFrame(rounds).cast(pl.Float64).select(pl.all().median().round_sig_figs(3))
    return {"cell": name} | medians.row(0, named=True)


def model(preset):
    keys = {name: axis[0] for name, axis in make_request({"experiment": preset}).grids[0].axes.items()}
    keys = {name: keys[name] for name in ("family", "policy", "score", "arms", "kappa") if name in keys} | {
        "experiment": "finite"
    }
    short = ratios(preset, keys | {"horizon": 10**4}, None)
    longest = 10**7 if preset == "coverage" else 10**12
    milliseconds = timing.time_banditsweep(keys | {"horizon": longest}, 2).seconds * 1e3
    return {
        "preset": preset,
        "plain Numba at n = 10⁴": short["plain Numba"],
        "n": longest,
        "ms a trial": float(f"{milliseconds:.3g}"),
    }


def users_policy():
    """How much longer a user's UCB1 takes than the built-in one, each at its best of three."""
    own = runpy.run_path(str(Path(__file__).parents[1] / "examples/ucb1.py"))["UCB1"]
    rounds = [
        [timing.time_banditsweep(ZERO_GAP | {"policy": policy}, 1).seconds for policy in (own, "ucb")]
        for _ in range(3)
    ]
    own_seconds, built_in_seconds = map(min, zip(*rounds, strict=True))
    return own_seconds / built_in_seconds


def ns_a_pull(count):
    arms = [0.1 + 0.8 * arm / count for arm in range(count)]
    keys = {"experiment": "finite", "policy": "kl_ucb", "arms": arms, "horizon": 10**4}
    return timing.time_banditsweep(keys, 1).seconds / keys["horizon"] * 1e9


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", help="the Python of an environment with jax and SMPyBandits")
    peers = parser.parse_args().peers
    timing.pin_to_one_core()
    print(timing.machine())
    print(
        markdown(
            pl.DataFrame(
                [ratios(name, keys, peers) for name, keys in CELLS.items()], infer_schema_length=None
            )
        )
    )
    print(f"\n{markdown(pl.DataFrame([model(preset) for preset in MODELS]))}")
    print(f"\nexamples/ucb1.py takes {users_policy():.2f} times as long as the built-in UCB1")
    print(
        "KL-UCB, ns a pull:",
        ", ".join(f"{ns_a_pull(count):.0f} with {count} arms" for count in (10, 100, 1000)),
    )
