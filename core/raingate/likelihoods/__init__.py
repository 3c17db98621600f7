"""Families of predictive distribution."""
