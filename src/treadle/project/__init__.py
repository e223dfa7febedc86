"""One loop in one repository, opened: its ledger, its base, its workspaces and its budget."""
