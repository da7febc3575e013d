"""Works out the corrections that need no judgement, and writes them where each note lives."""
