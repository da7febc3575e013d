"""Files, text, dates, errors, settings, the cache and the result types."""
