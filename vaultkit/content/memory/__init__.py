"""Finding agent memory, the mirror's rules, and facts."""
