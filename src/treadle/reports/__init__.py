"""What the ledger says, as data. The command line prints these as text or JSON."""
