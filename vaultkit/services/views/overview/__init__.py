"""What is open, waiting and stale across all projects."""
