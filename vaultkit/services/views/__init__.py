"""What a reader is shown: the brief, the overview and the report."""
