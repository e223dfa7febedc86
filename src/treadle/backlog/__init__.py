"""Keeping the ledger's tasks in step with their source."""
