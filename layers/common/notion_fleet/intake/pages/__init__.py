"""Digests that were written or edited in Notion itself."""
