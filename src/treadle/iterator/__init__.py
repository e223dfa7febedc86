"""`next` and `ingest`: the two halves of an attempt, for a caller that runs the agent itself."""
