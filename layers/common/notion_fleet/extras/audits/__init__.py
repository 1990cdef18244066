"""The engine that all audits share."""
