"""Changing the stored fleet and its keys, for the command, the dashboard and pings alike."""
