"""One module per family of findings. Reads, never writes."""
