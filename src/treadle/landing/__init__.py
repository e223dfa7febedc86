"""Everything that moves a branch. One lock per loop orders workers, `approve` and `undo`."""

LANDING = "landing"  # the fact that holds a move of a branch, from before it is made until it is recorded
TIP = "tip"  # the kept ref that follows the loop's branch, and outlives it
