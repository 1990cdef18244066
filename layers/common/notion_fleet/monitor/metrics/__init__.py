"""Judging good runs by their metrics, and what each agent's work adds up to."""
