"""Conditions that are written in words. What holds a command is understood, or is said to be unclear; never guessed."""
