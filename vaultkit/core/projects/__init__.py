"""Which project a folder or a note belongs to: by its remote first, and then by its path."""
