"""Test runners: how each is asked for per-test results, and how those are read."""
