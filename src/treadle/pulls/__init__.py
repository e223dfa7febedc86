"""Delivering by pull request, and telling each issue how its task stands."""
