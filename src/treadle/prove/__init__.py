"""`treadle prove`: the gates for the changes of any checkout, with no task list and no ledger."""
