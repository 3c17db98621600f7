"""Runoff models."""
