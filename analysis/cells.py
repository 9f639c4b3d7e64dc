"""A cell as it is stored and analysed: its keys, its blocks and its budget."""

import json
from typing import Any, NamedTuple

from banditsweep.engine.blocks import Sizes


class Budget(NamedTuple):
    trials: int
    rtol: float = 0.0
    atol: float = 0.0

    @property
    def has_tolerance(self) -> bool:
        return bool(self.rtol or self.atol)


def as_text(value: Any) -> Any:
    """A list-valued key as compact JSON, which is how the results show it."""
    return json.dumps(value, separators=(",", ":")) if isinstance(value, list) else value


class Cell(NamedTuple):
    id: str
    keys: dict[str, Any]
    kernel: int
    sizes: Sizes
    budget: Budget
    trial_ns: float
    invalid: str
    """Why the cell is undefined, or empty."""
    preset: str = ""

    @property
    def block_count(self) -> int:
        return self.sizes.count(self.budget.trials)

    def block(self, number: int) -> tuple[int, int, int]:
        """(number, first trial, trials)."""
        return number, self.sizes.start(number), self.sizes.size(number, self.budget.trials)

    def block_key(self, number: int) -> tuple[int, int, int]:
        return self.kernel, number, self.sizes.size(number, self.budget.trials)

    def has(self, name: str, value: Any) -> bool:
        own = self.id if name == "cell" else self.keys.get(name)
        return value in (own, as_text(own))

    @property
    def name(self) -> str:
        return self.describe(self.keys)

    @staticmethod
    def describe(keys: dict[str, Any]) -> str:
        return " ".join(
            f"{name}={str(as_text(value))[:120]}" for name, value in keys.items() if name != "code"
        )
