"""The check that `init` writes."""

import json
import os
import subprocess

import pytest

from treadle.starter.detect import likeliest_way as detected
from treadle.suites.report_options import gives_results

J = '"${TREADLE_JUNIT:-/dev/null}"'
JEST = f"--json --outputFile={J}"
SPELLED = 'export CI=1 PATH="$PWD/node_modules/.bin:$PATH" &&'


def package(**scripts):
    return {"package.json": json.dumps({"scripts": scripts}), "a.test.js": ""}


@pytest.mark.parametrize(
    ("files", "check", "setup"),
    [
        (package(test="jest") | {"package-lock.json": ""}, f"CI=1 npm test -- {JEST}", "npm ci"),
        (package(test="xo && jest") | {"yarn.lock": ""}, f"CI=1 yarn test {JEST}", "yarn install"),
        (package(pretest="xo", test="jest && tsc"), f"{SPELLED} npm run pretest && jest {JEST} && tsc", ""),
        (package(test="npm run unit && tsc", unit="jest"), f"{SPELLED} npm run unit -- {JEST} && tsc", ""),
        (package(test="c8 mocha"), "CI=1 npm test -- --reporter tap", ""),
        (package(test="echo Error: no test specified"), "", ""),
        ({"go.mod": ""}, "go test -v ./...", ""),
        ({"go.mod": "", "Makefile": "test: build\n"}, 'GOFLAGS="$GOFLAGS -v" make test', ""),
        ({"Cargo.toml": ""}, "cargo test --no-fail-fast", ""),
        ({"Gemfile": "", "Rakefile": ""}, "bundle exec rake test TESTOPTS=-v", "bundle check || bundle install"),
        (
            {"Gemfile": "", ".rspec": ""},
            f"bundle exec rspec --format progress --format json --out {J}",
            "bundle check || bundle install",
        ),
    ],
)
def test_the_check_asks_for_each_tests_result(sample, files, check, setup):
    sample.write(files)
    assert detected(sample.root, list(files))[:2] == (
        check,
        setup or "npm install --no-package-lock" * ("npm" in check),
    )
    assert gives_results(check) == bool(check)


@pytest.mark.parametrize(
    "script", ["ava", "jest a && jest b", "npm test", "node --test --test-reporter=dot", "(jest)", ""]
)
def test_a_script_that_cannot_be_asked_is_left_alone(sample, script):
    sample.write(package(test=script))
    assert detected(sample.root, []).check == "CI=1 npm test"


def test_only_the_reporter_of_a_script_that_the_tests_reach_counts(sample):
    covered = "node --test --test-reporter=lcov"
    sample.write(package(test="node --test", coverage=covered))
    assert gives_results(detected(sample.root, []).check)
    sample.write(package(test="npm run coverage", coverage=covered))
    assert not gives_results(detected(sample.root, []).check)


@pytest.mark.parametrize("code", [0, 1])
def test_mavens_fresh_reports_are_gathered_and_its_verdict_is_kept(sample, code):
    reports = "target/surefire-reports"
    sample.write({"mvnw": f"echo new > {reports}/TEST-a.xml; exit {code}", f"{reports}/TEST-gone.xml": "old"})
    (sample.root / "mvnw").chmod(0o755)
    check, report = detected(sample.root, []).check, sample.notes / "report"
    for variables in ({}, {"TREADLE_JUNIT": str(report)}):
        assert subprocess.call(check, shell=True, cwd=sample.root, env=os.environ | variables) == code
    assert report.read_text() == "new\n"
