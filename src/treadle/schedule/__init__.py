"""Starting loops with nobody watching (`tick`, `watch`), and noticing when that has stopped (`health`)."""
