"""Figures for pages, reports and notebooks. Those of finished results are HoloViews objects, and need no session."""
