"""The only code that runs git. It is handed the merge rules and the door."""
