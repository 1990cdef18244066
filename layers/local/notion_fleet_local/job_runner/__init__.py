"""`notion-fleet run`. It imports only the standard library, so that it starts fast."""
