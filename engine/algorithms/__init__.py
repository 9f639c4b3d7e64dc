"""Algorithms for countably many arms."""
