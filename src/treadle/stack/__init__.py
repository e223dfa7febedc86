"""The work that has landed and is not merged: what git says of it, and the plan for taking it."""

TIP = "tip"  # the kept ref that follows the loop's branch, and outlives it
