"""A cell's trials in blocks: their sizes, and the version of the kernels that fill them."""

from typing import NamedTuple

KERNEL_VERSION = 1
"""Raise it with any change to the numbers that a block holds, the cost estimates that size it included."""

_SHORTEST_NS, _LONGEST_NS = 4e6, 6e8
_FIRST_TRIALS, _MOST_TRIALS = 1024, 1 << 20


class Sizes(NamedTuple):
    """Blocks have `first`, `first`, 2·`first`, 4·`first`, ... trials, up to `cap`. 0 means no sampling."""

    first: int
    cap: int

    def start(self, block: int) -> int:
        """How many trials come before this block."""
        if self.cap == 0:
            return 0
        growing = (self.cap // self.first).bit_length()
        return (
            (self.first << block) // 2 * (block > 0) if block <= growing else self.cap * (block - growing + 1)
        )

    def count(self, trials: int) -> int:
        """How many blocks `trials` trials fill."""
        if self.cap == 0 or trials <= self.first:
            return 1
        if trials <= self.cap:
            return ((trials - 1) // self.first).bit_length() + 1
        return (self.cap // self.first).bit_length() + (trials - 1) // self.cap

    def size(self, block: int, trials: int) -> int:
        return min(self.start(block + 1), trials) - self.start(block)


def block_sizes(trial_ns: float, lanes: int, floats_per_trial: int) -> Sizes:
    """Sizes from a cell's estimated cost, never from a clock, so that its numbers repeat."""

    def power_of_two(limit: float) -> int:
        return 1 << max(int(limit), 1).bit_length() - 1

    cap = max(
        lanes, power_of_two(min(_LONGEST_NS / trial_ns, _MOST_TRIALS, 4 * _MOST_TRIALS / floats_per_trial))
    )
    return Sizes(min(cap, max(_FIRST_TRIALS, power_of_two(_SHORTEST_NS / trial_ns))), cap)
