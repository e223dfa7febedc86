"""One attempt, from an Order to an Outcome, on any machine. Nothing here touches the ledger."""
