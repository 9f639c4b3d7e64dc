"""Reward distributions, one to a file."""
