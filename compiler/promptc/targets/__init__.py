"""Each target turns a checked server into paths with bytes."""
