"""Runs that outlive sessions: the data folder and the queue."""
