"""Formats emitted files and brings an output folder in line with them."""
