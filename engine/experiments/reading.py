"""Arms and types, from a cell's keys."""

import math
from typing import Any

from banditsweep.engine.algorithms.reservoir import ArmType, Reservoir
from banditsweep.engine.experiments.base import Keys
from banditsweep.engine.families.base import Family, require


def read_arm(keys: Keys, given: Any) -> Family:
    return keys.family(given if isinstance(given, dict) else {"mean": given})


def arm_with_mean(keys: Keys, mean: float) -> Family:
    arm = keys.family({"mean": mean})
    low, high = arm.bounds
    require(low < mean < high or low == high, f"the mean {mean:g} is outside (0, 1)")
    return arm


def read_reservoir(keys: Keys, with_shares: bool) -> Reservoir:
    """The types that `types` lists, or else two with means `mid` ± `delta`/2."""
    if keys.peek("types") is None:
        delta, mid, alpha = keys.get("delta"), keys.get("mid"), keys.get("alpha") if with_shares else 0.5
        better, worse = arm_with_mean(keys, mid + delta / 2), arm_with_mean(keys, mid - delta / 2)
        return Reservoir((ArmType(alpha, (better,)), ArmType(1 - alpha, (worse,))))
    listed = keys.get("types")
    if not with_shares:
        keys.put(
            "types", [{name: value for name, value in kind.items() if name != "share"} for kind in listed]
        )
    types = [ArmType(kind.get("share", 1 / len(listed)), _distributions(keys, kind)) for kind in listed]
    total = sum(kind.share for kind in types)
    require(not with_shares or abs(total - 1) < 2e-3, f"the types' shares add up to {total:g}, not 1")
    types = [ArmType(kind.share / total if with_shares else 0.0, kind.families) for kind in types]
    return Reservoir(tuple(sorted(types, key=lambda kind: -kind.mean)))


def _distributions(keys: Keys, kind: dict[str, Any]) -> tuple[Family, ...]:
    shared = {name: value for name, value in kind.items() if name not in ("share", "distributions")}
    families = tuple(keys.family(shared | own) for own in kind.get("distributions", [{}]))
    require(all(math.isfinite(family.mean) for family in families), "every type needs a finite mean")
    require(have_one_mean(families), "the distributions of one type must have one mean")
    return families


def have_one_mean(families: tuple[Family, ...]) -> bool:
    return all(
        math.isclose(family.mean, families[0].mean, rel_tol=1e-12, abs_tol=1e-12) for family in families
    )


def support_notes(reservoir: Reservoir) -> list[str]:
    spans = all(family.bounds == (0, 1) for family in reservoir.families)
    return [] if spans else ["outside Assumption 1: rewards do not span [0, 1]"]
