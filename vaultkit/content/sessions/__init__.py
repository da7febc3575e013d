"""The dated session note, and where its line goes in the index."""
