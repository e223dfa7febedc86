"""Everything that moves a branch. One lock per loop orders workers, `approve` and `undo`."""
