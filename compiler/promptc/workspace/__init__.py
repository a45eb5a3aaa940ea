"""The checked project, as every command gets it."""
