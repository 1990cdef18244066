"""What agents use to work together."""
