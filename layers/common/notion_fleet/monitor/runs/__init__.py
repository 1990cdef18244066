"""Digests, each agent's health, and the upstream check."""
