"""Predictive distributions, persistence and scores."""
