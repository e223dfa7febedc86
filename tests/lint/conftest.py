import json

import pytest

from treadle.cli import main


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
