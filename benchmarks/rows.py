"""The benchmark's cells: every experiment × family × algorithm × policy, with parameters drawn at random."""

import numpy as np

BOUNDED = ("bernoulli", "binomial", "beta", "uniform")
RULES = ("ucb", "ts_beta", "ts_gauss", "eps_greedy", "moss", "imed", "kl_ucb")
ANY_REWARDS = ("ucb", "ts_gauss", "eps_greedy", "moss", "kl_ucb")


def draw_rows(seed):
    """(group, name, keys) of every row."""
    rng = np.random.default_rng(seed)

    def between(low, high):
        return round(float(rng.uniform(low, high)), 3)

    def horizon(longest=5):
        return int(10 ** rng.uniform(3, longest))

    def family(name):
        extra = {"beta": {"concentration": between(2, 10)}, "binomial": {"draws": int(rng.integers(2, 21))}}
        return {"family": name} | extra.get(name, {})

    def policy(name):
        return {"policy": name} | {"ucb": {"rho": between(0.6, 3)}, "eps_greedy": {"c": between(3, 30)}}.get(
            name, {}
        )

    def gap(low, high):
        delta = between(low, high)
        return {"delta": delta, "mid": between(delta / 2 + 0.03, 0.97 - delta / 2)}

    def regret(low=0.15, high=0.6):
        return {"experiment": "regret", "alpha": between(0.1, 0.7), "horizon": horizon()} | gap(low, high)

    def arms(name, count):
        def one():
            left = between(0, 0.3)
            return {
                "normal": {"mean": between(0, 2), "sd": between(0.5, 2)},
                "pareto": {"shape": between(1.5, 5), "scale": between(0.5, 2)},
                "union": {"intervals": [[left, left + between(0.05, 0.25)], [0.6, between(0.65, 1)]]},
            }.get(name, between(0.05, 0.95))

        return {"experiment": "finite", "arms": [one() for _ in range(count)]} | family(name)

    def few():
        return int(rng.integers(2, 9))

    for name in BOUNDED:
        for size, low, high in (("small gap", 0.07, 0.12), ("wide gap", 0.12, 0.7)):
            yield (
                "β",
                f"{name} {size}",
                {"experiment": "beta", "method": "mc"} | family(name) | gap(low, high),
            )
        for rule in RULES:
            for algorithm in ("alg", "alg_keep"):
                yield (
                    "ALG",
                    f"{name} {algorithm} {rule}",
                    regret() | family(name) | policy(rule) | {"algorithm": algorithm},
                )
            keys = {"experiment": "zero_gap", "mid": between(0.05, 0.95), "horizon": horizon(4.5)}
            yield "zero gap", f"{name} {rule}", keys | family(name) | policy(rule)
            yield "finite", f"{name} {rule}", arms(name, few()) | policy(rule) | {"horizon": horizon(4.5)}
        for algorithm, commit in (("etc", "best"), ("etc_doubling", "best"), ("etc", "eps_greedy")):
            yield (
                "ETC",
                f"{name} {algorithm} {commit}",
                regret() | family(name) | {"algorithm": algorithm, "commit": commit},
            )
        yield (
            "ALG, small β",
            f"{name} small gap",
            regret(0.03, 0.1) | family(name) | policy("ucb") | {"algorithm": "alg"},
        )
    yield "ALG, small β", "m0 = 11", regret() | policy("ucb") | {"algorithm": "alg", "m0": 11}
    yield "ALG, small β", "alg_keep small gap", regret(0.03, 0.1) | policy("ucb") | {"algorithm": "alg_keep"}
    for name in ("normal", "pareto"):
        for rule in ANY_REWARDS:
            yield "finite", f"{name} {rule}", arms(name, few()) | policy(rule) | {"horizon": horizon(4.5)}
    scored = [
        ("pareto", "median"),
        ("pareto", "tail"),
        ("normal", "variance"),
        ("normal", "threshold"),
        ("union", "coverage"),
    ]
    for name, score in scored:
        keys = {"policy": "kl_ucb", "score": score, "horizon": horizon(4.5)} | (
            {"kappa": 2} if score == "threshold" else {}
        )
        yield "finite", f"{name} kl_ucb {score}", arms(name, few()) | keys
    mixed = [{"family": name} | arms(name, 1)["arms"][0] for name in ("normal", "pareto")] + [
        {"family": "uniform", "low": 0, "high": between(1, 4)}
    ]
    yield (
        "finite",
        "mixed kl_ucb",
        {"experiment": "finite", "arms": mixed, "policy": "kl_ucb", "horizon": horizon(4.5)},
    )
    for count, rule in ((3, "ucb"), (3, "ts_beta"), (4, "ucb"), (4, "ts_gauss"), (3, None), (4, None)):
        means = [round(mean + between(-0.04, 0.04), 3) for mean in np.linspace(0.1, 0.9, count)]
        keys = {
            "experiment": "regret",
            "types": [{"share": 1 / count, "mean": mean} for mean in means],
            "horizon": horizon(),
        }
        yield (
            "K > 2 types",
            f"{count} types {rule or 'etc'}",
            keys | ({"algorithm": "alg"} | policy(rule) if rule else {"algorithm": "etc"}),
        )
    for name, rule, count in [("bernoulli", rule, 30) for rule in RULES] + [
        ("normal", "kl_ucb", 100),
        ("pareto", "kl_ucb", 300),
        ("bernoulli", "ucb", 1000),
    ]:
        yield (
            "many arms",
            f"{count} {name} {rule}",
            arms(name, count) | policy(rule) | {"horizon": int(rng.integers(4000, 20000))},
        )
    for name, rule in (
        ("bernoulli", "ucb"),
        ("bernoulli", "imed"),
        ("binomial", "moss"),
        ("normal", "kl_ucb"),
        ("pareto", "kl_ucb"),
        ("uniform", "kl_ucb"),
    ):
        yield (
            "n > 10⁶",
            f"{name} {rule}",
            arms(name, 3) | policy(rule) | {"horizon": int(10 ** rng.uniform(7, 10))},
        )
    for algorithm, rule in (("alg", "ucb"), ("alg_keep", "ucb"), ("alg", "kl_ucb")):
        yield (
            "n > 10⁶",
            f"{algorithm} {rule}",
            regret() | policy(rule) | {"algorithm": algorithm, "horizon": int(10 ** rng.uniform(7, 12))},
        )
    for name, rule in (
        ("bernoulli", "ts_beta"),
        ("bernoulli", "ts_gauss"),
        ("beta", "ucb"),
        ("bernoulli", "ucb"),
    ):
        keys = family(name) | policy(rule) | {"horizon": int(10 ** rng.uniform(6, 7))}
        yield (
            "n > 10⁶, few leaps",
            f"zero gap {name} {rule}",
            keys | {"experiment": "zero_gap", "mid": between(0.05, 0.95)},
        )
        if (name, rule) != ("bernoulli", "ucb"):
            yield "n > 10⁶, few leaps", f"alg {name} {rule}", regret() | keys | {"algorithm": "alg"}
