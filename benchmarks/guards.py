"""How often the guards against unfit files object to people's commits: `guards.py [--most N] REPOSITORY...`.

It only reads. Each objection is printed, to be judged.
"""

import argparse
from pathlib import Path
from types import SimpleNamespace

from treadle.gates import unfit
from treadle.git.command import Git, GitError
from treadle.git.objects import Objects
from treadle.model.attempt import Order
from treadle.model.loop import Loop
from treadle.model.task import Task
from treadle.process.secrets import Mask

# What a developer's .env commonly holds.
ENV = {"DB_PASSWORD": "postgres", "SECRET_KEY": "changeme", "APP_ENV": "development", "API_TOKEN": "q7Zr2mXv9LpT4kWn"}


def replay(folder: Path, most: int) -> None:
    git = Git.at(folder)
    repo = SimpleNamespace(git=git, objects=Objects(git))
    pool = SimpleNamespace(repo=repo, mask=Mask(ENV.items()), worktrees=[folder], slots=folder)
    judged = refused = 0
    for line in git.text("rev-list", "--parents", "--min-parents=1", "--no-merges", f"-{most}", "--all").splitlines():
        commit, base = line.split()
        order = Order(commit, Loop("replay"), Task("replay", "replay"), 1, base, base, base)
        try:
            objections = unfit.objections(pool, order, repo.objects.changes(base, commit), approved=False)
        except GitError:  # a partial clone
            continue
        judged, refused = judged + 1, refused + bool(objections)
        if objections:
            print(f"  {commit[:10]} {objections}")
    print(f"{folder}: {refused} of {judged} commits refused")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repositories", nargs="+", type=Path)
    parser.add_argument("--most", type=int, default=1000)
    arguments = parser.parse_args()
    for repository in arguments.repositories:
        replay(repository.resolve(), arguments.most)
