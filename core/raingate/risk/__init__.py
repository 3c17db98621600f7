"""Losses from simulated series."""
