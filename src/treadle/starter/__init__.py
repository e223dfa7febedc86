"""Writing a first loop from what a repository already has."""
