"""Finds, parses and validates spec files."""
