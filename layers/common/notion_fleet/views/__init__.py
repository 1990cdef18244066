"""What people read: the dashboard, the briefing and the Agent Registry."""
