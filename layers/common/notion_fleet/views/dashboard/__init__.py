"""The dashboard: pages drawn from the workers' replies, and the sessions that guard them."""
