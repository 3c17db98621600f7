"""Mixtures of runoff experts and their posterior."""
