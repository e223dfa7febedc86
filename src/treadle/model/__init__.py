"""The values that pass between the parts. All are frozen and serialisable.

The ledger stores them as JSON, so a new field needs a default and an old one keeps its meaning.
"""
