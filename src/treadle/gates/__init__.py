"""The gates. One `verify` judges attempts, landings and approvals."""
