"""Samplers that see only the log density of a batch of points."""
