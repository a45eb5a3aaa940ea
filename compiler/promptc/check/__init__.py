"""Checks names, references and rules, and turns the models into IR."""
