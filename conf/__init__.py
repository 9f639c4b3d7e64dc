"""Presets and config groups, composed by Hydra."""
