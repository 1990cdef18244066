"""What the buttons do. Each module has ACTIONS, by the name that a form sends as `do`."""
