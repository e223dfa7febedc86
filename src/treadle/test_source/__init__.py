"""Reading programs with tree-sitter: their definitions, their tests, and what a test marks and asserts.

Each language has a file in `queries/`, which names its syntax with the captures that `queries/README.md` lists.
"""
