"""One module per command; the only place that combines the parts below."""
