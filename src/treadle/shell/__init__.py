"""The one reader of shell. The grammar is loaded only when something is parsed."""

from treadle.shell.tree import Assign, Block, Chain, If, Not, Pipe, Shell, Simple, Unknown, Word, parse

__all__ = ["Assign", "Block", "Chain", "If", "Not", "Pipe", "Shell", "Simple", "Unknown", "Word", "parse"]
