"""Programs that are known to take the files which they are given as their subject, and never as their instructions."""

_READERS = """
    [ test grep egrep fgrep rg cat head tail wc sort uniq cut tr cmp diff ls stat file du echo printf true false
    cd cp mv rm mkdir touch chmod ln tee sleep exit set export git sha256sum shasum md5sum basename dirname readlink
    ruff black isort flake8 pylint mypy pyright py_compile compileall json.tool bandit codespell yamllint
    eslint prettier biome tsc stylelint markdownlint markdownlint-cli2 rubocop standardrb shellcheck shfmt
    gofmt golangci-lint staticcheck rustfmt cc gcc g++ c++ clang clang++ clang-format clang-tidy javac rustc
    actionlint hadolint xmllint
"""
TEST_RUNNERS = frozenset(("pytest", "py.test", "unittest", "doctest", "jest", "vitest", "mocha", "rspec"))
READERS = frozenset(_READERS.split()) | TEST_RUNNERS
