"""Getting alerts to the operator: by email, Slack, Discord, ntfy or a webhook."""
