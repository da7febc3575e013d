"""Works out which folders and notes play which part in a vault that vaultkit has not seen."""
