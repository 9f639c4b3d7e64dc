"""Every key that a request may set, and the values that each allows."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation
from numbers import Real
from os import PathLike, fspath
from typing import Any, Literal

from banditsweep.engine.errors import SweepError

CELL_LIMIT = 1_000_000
HORIZON_LIMIT = 10**15
ARM_LIMIT = 10_000
GROUPS = ("algorithm", "policy", "family", "score", "threshold")


def number(value: Any) -> int | float:
    """The one spelling of a number: 2.0 is 2, and 0.15000000000000002 is 0.15. Raises ValueError."""
    if isinstance(value, bool) or not isinstance(value, Real | str | Decimal):
        raise ValueError
    try:
        exact = Decimal(value) if isinstance(value, str | Decimal | int) else Decimal(float(value))
    except InvalidOperation:
        raise ValueError from None
    if not exact.is_finite() or not math.isfinite(found := float(exact)):
        raise ValueError
    if abs((short := float(f"{found:.12g}")) - found) <= 4 * math.ulp(found) and not found.is_integer():
        exact, found = Decimal(short), short
    return int(exact) if found.is_integer() and abs(found) < 2**64 else found


def numbers_in(value: Any) -> Any:
    """Nested lists and mappings with every number in its one spelling; names stay text."""
    if isinstance(value, Mapping):
        return {
            str(name): item if name in ("family", "_target_", "label") else numbers_in(item)
            for name, item in value.items()
        }
    if hasattr(value, "__iter__") and not isinstance(value, str):
        return [numbers_in(item) for item in value]
    return number(value)


@dataclass(frozen=True)
class Key:
    meaning: str
    allowed: str
    parse: Callable[[Any], Any]
    role: Literal["model", "budget", "setting"] = "model"
    """Only model keys can be swept and name cells."""
    group: str | None = None
    """The kind of component whose parameter of the same name this key sets."""
    is_list: bool = False
    is_text: bool = False

    def check(self, name: str, value: Any) -> Any:
        try:
            return self.parse(value)
        except ValueError, TypeError:
            shown = str(value) if len(str(value)) < 80 else f"{str(value)[:77]}..."
            raise SweepError(f"{name}={shown} is not allowed: {name} must be {self.allowed}") from None


def _such_that(holds: Callable[[Any], bool], parse: Callable[[Any], Any] = number) -> Callable[[Any], Any]:
    def checked(value: Any) -> Any:
        if not holds(parsed := parse(value)):
            raise ValueError
        return parsed

    return checked


def _between(meaning: str, low: float, high: float, **options: Any) -> Key:
    return Key(
        meaning, f"a number from {low:g} to {high:g}", _such_that(lambda x: low <= x <= high), **options
    )


def _positive(meaning: str, **options: Any) -> Key:
    return Key(meaning, "a number above 0", _such_that(lambda x: x > 0), **options)


def _count(meaning: str, low: int, high: int, **options: Any) -> Key:
    whole = _such_that(lambda x: isinstance(x, int) and low <= x <= high)
    return Key(meaning, f"a whole number from {low} to {high:.6g}", whole, **options)


def _choice(meaning: str, *names: str, **options: Any) -> Key:
    return Key(meaning, f"one of {', '.join(names)}", _such_that(names.__contains__, str), **options)


def _flag(meaning: str, **options: Any) -> Key:
    spellings = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
    return Key(
        meaning,
        "true or false",
        _such_that(lambda x: x is not None, lambda x: spellings.get(str(x).lower())),
        **options,
    )


def _text(meaning: str) -> Key:
    as_text = _such_that(bool, lambda x: fspath(x) if isinstance(x, PathLike) else str(x))
    return Key(meaning, "non-empty text", as_text, role="setting", is_text=True)


def _list(meaning: str, allowed: str, holds: Callable[[Any], bool], **options: Any) -> Key:
    return Key(
        meaning,
        allowed,
        _such_that(lambda x: isinstance(x, list) and holds(x), numbers_in),
        is_list=True,
        **options,
    )


def _is_type(kind: Any) -> bool:
    parts = kind.get("distributions", [{}]) if isinstance(kind, dict) else None
    listed = isinstance(parts, list) and bool(parts) and all(isinstance(part, dict) for part in parts)
    return listed and 0 <= kind.get("share", 0) <= 1


def _flat(values: list[Any]) -> bool:
    return 0 < len(values) <= 10**6 and all(isinstance(value, Real) for value in values)


KEYS: dict[str, Key] = {
    "delta": _between("Δ: the types' means are mid ± Δ/2", 0, 1),
    "mid": _between("the midpoint of the means", 0, 1),
    "alpha": _between("α: the share of the better type", 0, 1),
    "types": _list(
        "any number of types, in place of delta, mid, alpha and family",
        "a list of types such as [{share:0.3,mean:0.7},{share:0.7,mean:0.4}], with shares from 0 to 1",
        lambda types: len(types) >= 2 and all(map(_is_type, types)),
    ),
    "arms": _list(
        "the arms of finite or zero_gap",
        f"a list of 2 to {ARM_LIMIT} means, or mappings of finite numbers such as {{mean:0,sd:1}}",
        lambda arms: 2 <= len(arms) <= ARM_LIMIT and not any(isinstance(arm, list) for arm in arms),
    ),
    "method": _choice("how β is computed", "auto", "exact", "mc", "rare"),
    "m0": _between("m₀ in the threshold (4000)", 1, 1e15, group="threshold"),
    "gamma": _between("γ in the threshold (2.1)", 0, 1e6, group="threshold"),
    "rho": _between("ρ in UCB (2)", 0, 1e6, group="policy"),
    "c": _positive("c in ε-greedy (5)", group="policy"),
    "separation": _between("ETC's δ (0.8 of the least gap)", 1e-9, 1e9),
    "commit": _choice("what ETC does with a set that passes", "best", "eps_greedy"),
    "burn_in": _count("ALG's opening plays of each arm", 1, 10**6),
    "guard": _flag("whether ALG resolves pairs first, for three or more types"),
    "concentration": _between("c of the beta family (4)", 1e-3, 1e6, group="family"),
    "draws": _count("coin flips of the binomial family (10)", 1, 1000, group="family"),
    "values": _list("rewards of the empirical family", "a list of up to 1e6 numbers", _flat, group="family"),
    "weights": _list("their weights", "a list of up to 1e6 numbers", _flat, group="family"),
    "kappa": Key("κ in score=threshold (0)", "a finite number", number, group="score"),
    "d_tilde": _between("d̃ in kl_ucb; for coverage, d̃ − dₜ", 0, 1000),
    "floor": _between("ℓ: a Pareto index is infinite at shapes up to it", 0, 1e6),
    "cells_power": _between("p in coverage's dₜ = ⌈tᵖ⌉ (0.5)", 0.05, 0.75),
    "horizon": _count("plays per trial", 1, HORIZON_LIMIT),
    "seed": _count("the seed of every random stream", 0, 2**63 - 1),
    "trials": _count("trials per cell; with a tolerance, the cap", 1, 10**12, role="budget"),
    "rtol": _positive("stop a cell at this relative 95% half-width", role="budget"),
    "atol": _positive("stop a cell at this absolute 95% half-width", role="budget"),
    "time_budget": _positive("stop after this many seconds of computing", role="setting"),
    "backend": _choice("where blocks are computed", "ray", "inline", role="setting"),
    "workers": _count("cores to use (all)", 1, 10**5, role="setting"),
    "address": _text("a Ray cluster to join: HOST:PORT or auto"),
    "out": _text("the sweep's folder"),
    "label": _text("the report's title"),
    "figures": _flag("whether to draw figures and the report at the end", role="setting"),
    "progress": _flag("whether to show progress", role="setting"),
}
