"""Conditions that are written in words. A line that holds a command has one of the known forms, or is unclear."""
