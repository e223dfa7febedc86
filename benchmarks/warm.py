"""How much of a Cargo and of a Gradle build each check repeats, where tasks add and delete files in one module."""

import argparse
import os
import shutil
import statistics
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from harness import TREADLE, git, measure, repository, require_landed, scratch

MODULES, FUNCTIONS, TASKS = 12, 200, 3
LAST = f"m{MODULES - 1}"


class Build(NamedTuple):
    files: dict[str, str]
    command: str
    is_compiled: Callable[[str], bool]  # of a line of its output
    agent: str  # it adds a file, deletes the one of the task before, and builds


def cargo() -> Build:
    body = "".join(f'pub fn f{n}(x: &[u32]) -> String {{ format!("{{:?}}{n}", x) }}\n' for n in range(FUNCTIONS))
    files = {"Cargo.toml": '[workspace]\nresolver = "2"\nmembers = ["m*"]\n', ".gitignore": "target\nCargo.lock\n"}
    for name in (f"m{number}" for number in range(MODULES)):
        files[f"{name}/Cargo.toml"] = f'[package]\nname = "{name}"\nversion = "1.0.0"\nedition = "2021"\n'
        files[f"{name}/src/lib.rs"] = body
    agent = f'cd {LAST}/src; rm -f t*.rs; touch $TREADLE_TASK.rs; sed -i "/^mod/d; 1i mod $TREADLE_TASK;" lib.rs'
    return Build(files, "cargo build --offline", lambda line: "Compiling" in line, agent)


def gradle() -> Build:
    body = "".join(f'static String f{n}(int x) {{ return x + "{n}"; }}\n' for n in range(FUNCTIONS))
    files = {"settings.gradle": "".join(f"include 'm{n}'\n" for n in range(MODULES)), ".gitignore": "build\n.gradle\n"}
    for name in (f"m{number}" for number in range(MODULES)):
        files[f"{name}/build.gradle"] = "plugins { id 'java' }\n"
        files[f"{name}/src/main/java/A.java"] = f"class A {{\n{body}}}\n"
    files[f"{LAST}/src/main/java/told.java"] = "class told {}\n"
    agent = f'cd {LAST}/src/main/java; rm -f t*.java; echo "class $TREADLE_TASK {{}}" > $TREADLE_TASK.java'
    command = "gradle --offline --no-daemon --console=plain classes"
    return Build(files, command, lambda line: line.endswith(":compileJava"), agent)


def one(name: str, build: Build) -> None:
    with scratch() as folder:
        agent = f"({build.agent}); {build.command}"
        check = f"s=$(date +%s%N); {build.command} && echo took $(($(date +%s%N) - s))"
        root = repository(folder / "project", todo=TASKS, agent=agent, check=check, prove=False)
        for path, text in build.files.items():
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            (root / path).write_text(text)
        git(root, "add", "-A")
        git(root, "commit", "-qm", "The modules")
        measure(root, TREADLE, "run")
        require_landed(root, TASKS)
        state = root / ".git/treadle"
        logs = [*state.glob("base/bench/check-*.log"), *sorted(state.glob("attempts/*/check-*.log"))]
        cold, *warm = (lines for log in logs if (lines := log.read_text().splitlines()))
        for label, runs in (("first", [cold]), ("later", warm)):
            compiled = [sum(map(build.is_compiled, lines)) for lines in runs]
            seconds = statistics.median(int(lines[-1].split()[1]) / 1e9 for lines in runs)
            print(f"{name}, {label}: {compiled} of {MODULES} modules compiled, {seconds:.1f} s")


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    os.environ.setdefault("RUSTUP_HOME", str(Path.home() / ".rustup"))
    for name, build in (("cargo", cargo), ("gradle", gradle)):
        if shutil.which(name):
            one(name, build())
        else:
            print(f"{name} is not on PATH")


if __name__ == "__main__":
    main()
