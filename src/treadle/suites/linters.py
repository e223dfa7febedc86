"""The programs that only judge source: linters, formatters that check, and type checkers."""

from typing import Literal, NamedTuple

from treadle.shell.grammar import unquoted
from treadle.shell.launchers import launch_of, name_of

Home = Literal["python", "node", "ruby", "machine"]  # what installs it


class Linter(NamedTuple):
    home: Home
    only_judges: str = ""  # the option without which it would write


def _each(home: Home, names: str, only_judges: str = "") -> dict[str, Linter]:
    return dict.fromkeys(names.split(", "), Linter(home, only_judges))


# By the program, and the subcommand if it has others that do more than judge.
LINTERS = {
    **_each("python", "ruff check, flake8, pylint, pycodestyle, pyflakes, pydocstyle, bandit, vulture, djlint"),
    **_each("python", "mypy, pyright, basedpyright, ty check, pyrefly check, yamllint, manage.py check"),
    **_each("python", "ruff format, black, isort, djade", "--check"),
    **_each("node", "eslint, oxlint, xo, standard, stylelint, markdownlint, markdownlint-cli2, knip, tsd"),
    **_each("node", "biome check, biome ci, biome lint, biome format, next lint, ng lint"),
    **_each("node", "svelte-check, astro check, nuxt typecheck, nuxi typecheck, prisma validate"),
    **_each("node", "prettier, oxfmt", "--check"),
    **_each("node", "tsc, vue-tsc, tsgo", "--noEmit"),
    **_each("ruby", "rubocop, standardrb, brakeman, erb_lint, erblint, haml-lint, slim-lint, reek"),
    **_each("ruby", "srb tc, steep check, rails zeitwerk:check"),
    **_each("machine", "go vet, golangci-lint run, staticcheck, cargo clippy, cargo check, mix credo"),
    **_each("machine", "shellcheck, hadolint, actionlint, deno lint, deno check"),
    **_each("machine", "cargo fmt, deno fmt", "--check"),
    **_each("machine", "mix format", "--check-formatted"),
}
MIGRATIONS = "-migrations.sh"  # how the scripts end with which `init` checks those
PREPARING = "COMPARE=later"  # with this, such a script only readies the database for the tests
_TARGETS = {"typecheck", "type-check", "types", "vet", "clippy", "fmt", "format:check", "check-types", "ruff", "biome"}
_FIXING = {
    *("--fix", "--fix-only", "--unsafe-fixes", "--write", "--apply", "--apply-unsafe", "--unsafe", "--reformat"),
    *("--autocorrect", "--autocorrect-all", "--auto-correct", "--auto-correct-all", "--watch", "--cache"),
}
_FIXING_FOR = {"ruby": {"-a", "-A", "-x"}, "node": {"-w", "-l", "--list-different"}}
_JUDGES_NOTHING = {"--version", "--help", "--init", "--exit-zero", "--auto-gen-config", "--add-noqa", "--clean"}


class LinterCall(NamedTuple):
    name: str  # its key in LINTERS
    program: str  # as typed
    arguments: list[str]  # as typed, with the subcommand

    @property
    def home(self) -> Home:
        return LINTERS[self.name].home

    def judging(self) -> "LinterCall | None":
        """The call, changed so that it writes nothing. None if it would then pass whatever the source is."""
        if _JUDGES_NOTHING.intersection(self.arguments):
            return None
        dropped = _FIXING | _FIXING_FOR.get(self.home, set())
        kept = [word for word in self.arguments if word.partition("=")[0] not in dropped]
        option, at = LINTERS[self.name].only_judges, self.name.count(" ")
        if option and not any(word.startswith(option) for word in kept):
            at = len(kept) if option == "--noEmit" else at  # `--build` must come first
            kept.insert(at, option)
        return self._replace(arguments=kept)


def linter_call(words: list[str]) -> LinterCall | None:
    """Find the linter that these words start, behind whatever launches it."""
    plain = [unquoted(word) for word in words]
    launch = launch_of(plain)
    if not launch.places or launch.is_elsewhere or launch.kind not in ("program", "module", "script"):
        return None
    for at in reversed(launch.places):
        program = name_of(plain[at]).partition("@")[0] or "@"
        for name in (" ".join([program, *plain[at + 1 : at + 2]]), program):
            if name in LINTERS:
                return LinterCall(name, words[at], words[at + 1 :])
    return None


def is_linter(words: list[str]) -> bool:
    """Whether the program, or the target that it is given, as in `go vet` or `npm run lint`, only judges the source."""
    plain = [unquoted(word) for word in words]
    if PREPARING in words:
        return False
    if call := linter_call(words):
        return LINTERS[call.name].only_judges != "--noEmit" or "--noEmit" in plain  # or else it is the build
    places = launch_of(plain).places
    called = [word for word in plain[places[-1] :] if word != "run"][:2] if places else []
    names = [name_of(word).removeprefix("test:") for word in called]
    return any("lint" in name or name in _TARGETS or name.endswith(MIGRATIONS) for name in names)
