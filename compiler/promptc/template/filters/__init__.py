"""Jinja's filters, typed. `table` lists them all."""
