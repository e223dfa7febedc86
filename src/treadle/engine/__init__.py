"""Driving a loop for `run`, `next` and `ingest`. Begin with `one_task`."""
