"""The link graph: resolve, cache, search, export."""
