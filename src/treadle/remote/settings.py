"""Which server, remote and queue a worker serves."""

from pathlib import Path

from msgspec.structs import replace

from treadle import config
from treadle.errors import TreadleError
from treadle.model.loop import ExecutorSpec
from treadle.text import listed


def served(root: Path, loop: str | None, given: dict[str, str]) -> ExecutorSpec:
    """What is `given` wins over the `executor` of that loop, or of the only one that has any."""
    for key, value in given.items():
        if not value.strip() or value.startswith("-"):
            raise TreadleError(f"--{key} cannot be {value!r}", "see `treadle worker --help`")
    names = [loop] if loop else config.loop_names(root)
    specs = {
        name: replace(spec, lost_after=ExecutorSpec().lost_after, **given)  # each order brings its own
        for name in names
        if (spec := config.load_loop(root, name).executor)
    }
    if len(set(specs.values())) > 1:
        raise TreadleError("the loops have different executors", f"name one of {listed(list(specs))}")
    spec = next(iter(specs.values()), replace(ExecutorSpec(remote="origin"), **given))
    if not spec.temporal:
        subject = f"the loop `{loop}` has no" if loop else "no loop in this clone has an"
        raise TreadleError(f"{subject} `executor`", "give the server's address, as in `--temporal localhost:7233`")
    return spec
