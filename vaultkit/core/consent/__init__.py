"""What this machine's owner has allowed each vault. Nothing in a vault can add to it."""
