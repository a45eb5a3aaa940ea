"""`promptc export`."""
