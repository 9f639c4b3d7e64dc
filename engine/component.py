"""The base of policies, families, scores, thresholds and algorithms."""

from dataclasses import dataclass
from typing import dataclass_transform


@dataclass_transform(frozen_default=True)
class Component:
    """Annotated attributes are parameters; a subclass is a frozen dataclass of them.

    Inside a compiled method, `self` offers the numbers, sequences of numbers, components and methods that
    the method mentions. Numbers are passed at run time, so sweeping a parameter compiles nothing again.
    """

    def __init_subclass__(cls) -> None:
        dataclass(frozen=True)(cls)

    def rehearse(self) -> None:
        """Run the compiled methods once in Python, so that a mistake shows with its line, before any work."""
