"""JAX and SMPyBandits on Bernoulli arms. It runs in an environment of its own, and prints one JSON line.

usage: python peers.py jax|smpybandits POLICY HORIZON RHO MEAN MEAN ...
"""

import contextlib
import json
import os
import sys
import time

import numpy as np

os.environ["XLA_FLAGS"] = "--xla_cpu_multi_thread_eigen=false"


def with_jax(policy, horizon, rho, means, trials=1024):
    """float32, scanned over plays, with the trials along the vector axis and the arms unrolled."""
    import jax
    import jax.numpy as jnp

    def gammas(key, shapes):
        def attempt(state):
            key, drawn = state
            key, first, second = jax.random.split(key, 3)
            z, d = jax.random.normal(first, shapes.shape), shapes - 1 / 3
            cube = (1 + z * jax.lax.rsqrt(9 * d)) ** 3
            accepted = jnp.log(jax.random.uniform(second, shapes.shape)) < z * z / 2 + d * (
                1 - cube + jnp.log(cube)
            )
            return key, jnp.where(accepted & (drawn == 0), d * cube, drawn)

        return jax.lax.while_loop(
            lambda state: (state[1] == 0).any(), attempt, (key, jnp.zeros_like(shapes))
        )[1]

    def indices(key, n, pulls, totals):
        if policy == "ts_beta":
            heads, tails = gammas(key, jnp.stack([1 + totals, 1 + pulls - totals]))
            return heads / (heads + tails)
        if policy == "ts_gauss":
            return totals / (pulls + 1) + jax.random.normal(key, pulls.shape) * jax.lax.rsqrt(pulls + 1)
        width = rho * jnp.log(n) if policy == "ucb" else jnp.maximum(0, jnp.log(n / (len(means) * pulls)))
        return totals / pulls + jnp.sqrt(width / pulls)

    def play(state, clock):
        (pulls, totals), (n, (for_policy, for_rest)) = state, clock
        values = list(indices(for_policy, n, pulls, totals))
        tie_breaker, coin = jax.random.uniform(for_rest, (2, trials))
        top = values[0]
        for value in values[1:]:
            top = jnp.maximum(top, value)
        tied = [(value == top).astype(jnp.float32) for value in values]
        rank = jnp.floor(tie_breaker * sum(tied))
        chosen = jnp.stack([tied[arm] * (sum(tied[:arm]) == rank) for arm in range(len(means))])
        return (pulls + chosen, totals + chosen * (coin < column)), None

    @jax.jit
    def run(key):
        opening, key = jax.random.split(key)
        first = (jax.random.uniform(opening, (len(means), trials)) < column).astype(jnp.float32)
        clocks = (
            jnp.arange(len(means), horizon, dtype=jnp.float32),
            jax.random.split(key, (horizon - len(means), 2)),
        )
        return jax.lax.scan(play, (jnp.ones_like(first), first), clocks)[0][0]

    column = jnp.array(means)[:, None]
    compiled = run.lower(jax.random.key(0)).compile()
    started = time.perf_counter()
    pulls = np.asarray(compiled(jax.random.key(0))).T
    return time.perf_counter() - started, pulls


def with_smpybandits(policy, horizon, rho, means):
    with contextlib.redirect_stdout(sys.stderr):
        from SMPyBandits import Policies

    np.random.seed(0)
    # Its UCBalpha has the width √(α ln n/2t).
    make = {
        "ucb": lambda arms: Policies.UCBalpha(arms, alpha=2 * rho),
        "ts_beta": Policies.Thompson,
        "kl_ucb": Policies.klUCB,
    }
    started, pulls = time.perf_counter(), []
    while len(pulls) < 12:
        player = make[policy](len(means))
        player.startGame()
        pulls.append([0] * len(means))
        for n in range(horizon):
            arm = n if n < len(means) else player.choice()
            player.getReward(arm, int(np.random.random() < means[arm]))
            pulls[-1][arm] += 1
    return time.perf_counter() - started, np.array(pulls)


if __name__ == "__main__":
    library, policy, horizon, rho, *means = sys.argv[1:]
    simulate = with_jax if library == "jax" else with_smpybandits
    seconds, pulls = simulate(policy, int(horizon), float(rho), [float(mean) for mean in means])
    print(json.dumps({"seconds": seconds, "pulls": pulls.tolist()}))
