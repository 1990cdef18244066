"""Getting alerts to the operator: by email, Slack, Discord, ntfy, a webhook or Apprise."""
