"""Times every row against plain Numba and the peers, checks that they agree, and prints Markdown tables."""

import argparse
import statistics
import tempfile
import time

import polars as pl
import timing
from rows import draw_rows

import banditsweep
from banditsweep.analysis.tables import markdown

TARGET = 2
DISAGREEMENT_LIMIT = 4.5


def measure(group, name, keys, arguments):
    ours = timing.time_banditsweep(keys, arguments.seconds)
    others = {"plain": timing.time_plain(keys, arguments.seconds / 2)}
    others |= {
        library: found
        for library in timing.PEER_POLICIES
        if (found := timing.time_peer(arguments.peers, library, keys))
    }
    ratios = {library: other.seconds / ours.seconds for library, other in others.items()}
    # A walk cut at 10⁴ steps overstates β where that is small, so only a shortfall counts there.
    overstated = (
        keys["experiment"] == "beta" and keys["delta"] < 0.1 and others["plain"].estimate > ours.estimate
    )
    z = 0.0 if overstated else max(timing.disagreement(ours, other) for other in others.values())
    row = {
        "group": group,
        "row": name,
        "horizon": keys.get("horizon"),
        "µs a trial": ours.seconds * 1e6,
        "best": min(ratios.values()),
        "z": z,
    }
    print(
        f"{group:15} {name:32} n={keys.get('horizon', 0):<14} ",
        f"{ours.seconds * 1e6:10.2f} µs {row['best']:8.1f}x  z={z:.1f}",
        flush=True,
    )
    return row | dict.fromkeys(timing.PEER_POLICIES) | ratios


def by_group(rows):
    def geometric(name):
        return pl.col(name).cast(pl.Float64).log().mean().exp().round_sig_figs(3)

    least = pl.col("best").min().round_sig_figs(3).alias("least against the best")
    means = {
        "plain Numba": geometric("plain"),
        "JAX": geometric("jax"),
        "SMPyBandits": geometric("smpybandits"),
    }
    return rows.group_by("group", maintain_order=True).agg(pl.len().alias("rows"), least, **means)


def start_up(group, name, keys):
    """A small job from the command line, with an empty and then a warm cache, and a larger one both ways."""
    with tempfile.TemporaryDirectory() as scratch:
        small = timing.words(keys | {"trials": 256} | ({"horizon": 5000} if "horizon" in keys else {}))
        seconds = {
            title: timing.time_command(
                "run", *small, f"backend={backend}", f"out={scratch}/{title}", cache=f"{scratch}/cache"
            )
            for title, backend in (("cold", "inline"), ("warm", "inline"), ("warm, on Ray", "ray"))
        }
        trials = timing.time_banditsweep(keys, 1).trials * 3
        seconds["large, command"] = timing.time_command(
            "run", *timing.words(keys), f"trials={trials}", "backend=inline", f"out={scratch}/a"
        )
        started = time.perf_counter()
        banditsweep.run(**keys, trials=trials, backend="inline", progress=False, out=f"{scratch}/b")
        seconds["large, Python"] = time.perf_counter() - started
    return {"row": f"{group}: {name}"} | {title: round(value, 1) for title, value in seconds.items()}


def wide_sweep():
    with tempfile.TemporaryDirectory() as out:
        grid = [
            "experiment=regret",
            "algorithm=alg",
            "policy=ucb",
            "horizon=1000",
            "trials=128",
            f"out={out}",
        ]
        axes = ["delta=range(0.2,0.7,0.02)", "alpha=range(0.04,0.84,0.04)", "rho=range(0.6,2.6,0.1)"]
        running = timing.time_command("run", *grid, *axes, "figures=false")
        print(
            f"\n10,000 regret cells: {running:.1f} s to run,",
            f"{timing.time_command('report', out):.1f} s for fits, figures and report",
        )
        print(
            f"status: {timing.time_command('status', out):.2f} s;",
            f"--help: {timing.time_command('--help'):.2f} s",
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", help="the Python of an environment with jax and SMPyBandits")
    parser.add_argument(
        "--seed", type=int, default=int(time.time()), help="draws the parameters; by default, fresh ones"
    )
    parser.add_argument("--seconds", type=float, default=0.8, help="the length of each timing")
    parser.add_argument("--only", help="time only the rows whose group or name holds this text")
    parser.add_argument(
        "--start-up",
        choices=["none", "groups", "all"],
        default="groups",
        help="which rows to time from the command line",
    )
    arguments = parser.parse_args()
    chosen = [row for row in draw_rows(arguments.seed) if (arguments.only or "") in f"{row[0]} {row[1]}"]
    print(f"seed {arguments.seed}; {timing.machine()}")
    if arguments.start_up != "none":
        sample = chosen if arguments.start_up == "all" else list({row[0]: row for row in chosen}.values())
        print(markdown(pl.DataFrame([start_up(*row) for row in sample])))
        wide_sweep()
    timing.pin_to_one_core()
    rows = pl.DataFrame([measure(*row, arguments) for row in chosen], infer_schema_length=None)
    print(f"\n{markdown(by_group(rows))}")
    if len(short := rows.filter(pl.col("horizon").fill_null(0) <= 10**5)):
        print(
            f"\ngeometric mean against the best baseline, {len(short)} rows with n ≤ 10⁵:",
            f"{statistics.geometric_mean(short['best']):.1f}x",
        )
    print(f"\nrows under {TARGET}x:\n{markdown(rows.filter(pl.col('best') < TARGET).sort('best'))}")
    if len(wrong := rows.filter(pl.col("z") > DISAGREEMENT_LIMIT)):
        raise SystemExit(f"these rows disagree with a baseline:\n{markdown(wrong)}")


if __name__ == "__main__":
    main()
