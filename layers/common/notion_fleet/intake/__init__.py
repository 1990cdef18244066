"""The ways in which a report of a run arrives."""
