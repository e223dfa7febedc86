"""The steps that `run`, `next` and `ingest` share: read the tasks, choose one, begin an attempt, conclude it."""
