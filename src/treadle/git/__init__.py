"""Git, as named operations."""
