"""What a vault holds: session notes, agent memory and handoffs."""
