"""The pages. Each module has VIEWS, and is listed in dashboard.py."""
