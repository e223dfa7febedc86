"""Finding contracts that cannot be met, with no model call.

`shell` parses a check and `demands` works out what it needs of the files. `evidence` looks at the base, each rule
compares the two, and `linter` puts the rules together. An error holds a task back, so what is uncertain is a warning.
"""
