"""The dashboard: its pages, the actions of their buttons, and the sessions that guard them."""
