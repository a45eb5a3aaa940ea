"""What every stage shares: diagnostics, failures, files and progress."""
