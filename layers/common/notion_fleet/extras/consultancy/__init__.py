"""One kind of user's rules: time log, clients, docs and tasks."""
