"""Bokeh figures. They draw what the core has worked out, and need no session."""
