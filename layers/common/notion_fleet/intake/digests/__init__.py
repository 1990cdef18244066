"""Digests that agents send to be written."""
