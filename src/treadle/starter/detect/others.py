"""Ruby, and the languages whose one tool installs, builds and tests."""

from collections.abc import Iterator

from treadle.starter.detect.package import Package, Way
from treadle.suites.report_options import with_results

_JVM = {
    "gradlew": "./gradlew test",
    "build.gradle": "gradle test",
    "build.gradle.kts": "gradle test",
    "mvnw": "./mvnw -q test",
    "pom.xml": "mvn -q test",
}
_UNBUNDLED = "Bundler could not ready the gems, so the tests use those that you have installed."


def ruby(package: Package) -> Iterator[Way]:
    is_rails, is_bundled = package.has("bin/rails"), package.has("Gemfile")
    runners = ["rspec"] if package.has(".rspec") or package.matching(r"spec/.*_spec\.rb") else []
    if is_rails:
        runners.append("rails test")
    elif package.has("Rakefile"):
        runners.append("rake test")
    database = "bin/rails db:test:prepare && " if is_rails and package.has("db") else ""
    for runner in runners if is_bundled else ():
        check = with_results(f"bin/{runner}" if runner.startswith("rails") else f"bundle exec {runner}")
        yield Way(package.within(database + check), package.within("bundle check || bundle install"))
    for runner in runners if not is_rails and (is_bundled or package.matching(r"[^/]*\.gemspec")) else ():
        yield Way(package.within(with_results(runner)), caveat=_UNBUNDLED * is_bundled)


def go(package: Package) -> Iterator[Way]:
    if package.has("go.mod"):
        check = with_results("go test ./...")
        yield from (Way(package.within(lead + check)) for lead in ("", "go generate ./... && "))


def rust(package: Package) -> Iterator[Way]:
    if package.has("Cargo.toml"):
        reaches = (" --workspace", "") if "[workspace]" in package.text("Cargo.toml") else ("",)
        yield from (Way(package.within(with_results(f"cargo test{reach}"))) for reach in reaches)


def jvm(package: Package) -> Iterator[Way]:
    yield from (Way(package.within(with_results(command))) for file, command in _JVM.items() if package.has(file))


def elixir(package: Package) -> Iterator[Way]:
    if package.has("mix.exs"):
        yield Way(package.within("mix test"), package.within("mix deps.get"))
