"""Compiles Jinja templates to typed IR."""
