"""Density networks for station records."""
