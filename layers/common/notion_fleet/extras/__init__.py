"""One user's own rules. Each folder can be deleted."""
