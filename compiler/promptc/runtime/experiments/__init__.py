"""Variants: who gets which, and the record of how each one did."""
