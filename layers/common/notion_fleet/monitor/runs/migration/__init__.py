"""From format 1 to format 2. Nothing else knows format 1's runs, summaries or alert state.

`shapes` converts an item as it is read, so every function works from the moment that it is
deployed. `moving` is a step of the health check that rewrites the history, a little at a time.

The new summary is in a partition of its own. So during a deploy an old function goes on writing
the old one, and `moving` takes over what it wrote.
"""
