"""Whether another agent's data can be trusted."""
