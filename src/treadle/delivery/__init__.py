"""Everything that moves a branch. One lock per loop orders workers, `approve` and `undo`."""

TIP = "tip"  # the kept ref that follows the loop's branch, and outlives it
