"""The Raingate dashboard and command line."""
