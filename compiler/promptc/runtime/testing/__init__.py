"""Test cases and golden files, shared by `promptc test` and a package's own tests."""
