"""Plain step-by-step simulations: scalar Numba loops on a NumPy Generator, sharing no code with the engine.

They are the baseline of the benchmarks and the independent check of the tests.
"""

from plain.cells import simulate

__all__ = ["simulate"]
