"""Following one item through the fleet."""
