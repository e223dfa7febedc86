"""`treadle run`: work until done or stopped."""
