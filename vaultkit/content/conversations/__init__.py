"""What this machine knows of each conversation with an agent. None of it leaves the machine."""
