"""OpenTelemetry traces, each of which is one run of an agent."""
