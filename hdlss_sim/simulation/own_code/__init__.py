"""Loading, fingerprinting and verifying users' models and statistics."""
