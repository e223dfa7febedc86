import json
from contextlib import ExitStack

import pytest
from msgspec.structs import replace
from support.sample import Sample

from treadle.cli import main
from treadle.lint.whole_loop import linting
from treadle.project.context import Context, Project


@pytest.fixture(scope="session")
def repositories():
    return {}


@pytest.fixture
def linter_on(repositories, tmp_path_factory):
    """Give a linter for a commit of these files. The rows of a table share one repository, which none changes."""

    def linter(files, **keys):
        if (key := repr(files)) not in repositories:
            sample = Sample(tmp_path_factory.mktemp("shared"))
            sample.loop(tasks="TODO.md", agent="cat")
            sample.commit({".gitignore": ".treadle/\n", **files})
            repositories[key] = sample.root
        project = Project(repositories[key])
        return stack.enter_context(linting(Context(project, replace(project.open().loop, **keys))))[0]

    with ExitStack() as stack:
        yield linter


@pytest.fixture
def lint(sample, capsys):
    """`treadle lint --json`, in this process."""

    def run(*arguments):
        capsys.readouterr()
        code = main(["lint", "--json", "-C", str(sample.root), *arguments])
        out, err = capsys.readouterr()
        assert code != 2, err
        problems = json.loads(out)
        assert code == any(problem["level"] == "error" for problem in problems)
        return problems

    return run
