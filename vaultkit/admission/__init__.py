"""What may be written: secrets, dates and live state."""
