"""Proof, for `notion-fleet doctor`, that a deployed function can do its work."""
