"""Compilation, threads and vector arithmetic."""
