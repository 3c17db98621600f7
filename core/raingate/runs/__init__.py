"""Settings, the live handle on a fit, and the run file."""
