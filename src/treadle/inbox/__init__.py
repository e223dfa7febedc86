"""What a person may do. The command line calls these, and decides nothing itself."""
