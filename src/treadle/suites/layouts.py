"""Where projects keep their tests, what runs them, and what an agent may not change unseen. Gitignore patterns."""

TESTS = (
    *("test/", "tests/", "testdata/", "__tests__/", "__snapshots__/", "*.snap", "*.golden"),
    *("test_*.py", "*_test.py", "tests.py", "test.py"),  # Python
    *("*.test.*", "*.spec.*", "*.cy.*", "*.test-d.ts", "*_test.js", "*_test.ts", "test.js", "test.mjs"),  # JS, TS
    *("e2e/", "cypress/"),
    *("spec/", "*_spec.rb", "*_test.rb", "test_*.rb", "*.feature"),  # Ruby
    "*_test.go",  # Go
    *("tests.rs", "*_test.rs", "*_tests.rs"),  # Rust; those inside a source file are a section of it
    *("*Test.java", "*Tests.java", "*IT.java", "*Test.kt", "**/src/*Test/"),  # Java, beside src/test/
    *("*.bats", "test_*.sh", "*_test.sh"),
    "!**/src/main/**",  # ABTest.java there is the product
)

# Adding one of these changes how the existing tests run.
HARNESS = (
    *("Makefile", "makefile", "GNUmakefile", "*.mk", "justfile", "Justfile", "Taskfile.y*ml"),
    *("conftest.py", "pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml", "tox.ini", "noxfile.py"),  # Python
    *(".coveragerc", "sitecustomize.py", "usercustomize.py", "*.pth", "**/tests/**/__init__.py", "runtests.py"),
    *("/pytest.py", "/pytest/", "/_pytest/", "/unittest.py", "/unittest/", "**/*.dist-info/entry_points.txt"),
    *("ruff.toml", ".ruff.toml", "mypy.ini", ".mypy.ini", ".flake8", ".pylintrc", "pyrightconfig.json"),
    *("jest.config.*", "jest.setup.*", "vitest.config.*", "vitest.setup.*", "vitest.workspace.*"),  # JS, TS
    *("vite.config.*", "setupTests.*", ".mocharc*", "mocha.opts", "ava.config.*", "karma.conf.*", "__mocks__/"),
    *("playwright.config.*", "cypress.config.*", "babel.config.*", ".babelrc*", ".nycrc*", ".c8rc*", ".npmrc"),
    *("tsconfig*.json", "eslint.config.*", ".eslintrc*", ".eslintignore", "biome.json*", "bunfig.toml"),
    *(".rspec", "spec_helper.rb", "rails_helper.rb", "test_helper.rb", "**/spec/support/", "Rakefile"),  # Ruby
    *("**/test/support/", ".simplecov", ".rubocop*.yml"),
    *(".golangci.*", "go.work"),  # Go
    *("**/.cargo/config*", "**/.config/nextest.toml", "clippy.toml"),  # Rust
    *("mvnw", "gradlew", ".mvn/", "junit-platform.properties", "testng.xml"),  # Java
    "**/src/test/resources/META-INF/services/",
)

# Where benchmarks are kept, with their inputs and helpers.
BENCHMARKS = (
    *("bench/", "benches/", "benchmark/", "benchmarks/", "/perf/", "/eval/", "/evals/", "**/src/jmh/"),
    *("bench.*", "bench[_-]*", "benchmark.*", "benchmark[_-]*", "*[_.-]bench.*", "*[_.-]benchmark.*"),
)

# A new test file that holds one of these takes over its neighbours' run.
TAKEOVERS = {"*_test.go": rb"func TestMain\(|func init\("}

# How a test runner says that the test it was asked for does not exist, and that one which does could not be loaded.
NO_SUCH_TEST = (
    r"ERROR: (file or directory )?not found:|\b\d+ deselected in |no tests ran in "  # pytest
    r"|AttributeError: (type object|module) '[\w.]+' has no attribute '[Tt]est\w*'"  # unittest
    r"|No tests? (files )?found|Nothing ran for filter"  # Jest, Vitest, Gradle; Minitest
    r"|No tests (were executed|matching pattern)|no test target named"  # Maven; Cargo
)
NOT_LOADED = r"found no collectors|ERROR collecting|while loading conftest|\b\d+ (errors?|failed)\b|^FAIL:"
# How a run says that it missed a name, or could not load or compile its files.
MISSING_NAME = (
    r"ImportError|No module named|module '[\w.]+' has no attribute|does not have the attribute"  # Python
    r"|unexpected keyword argument|ERROR collecting|while loading conftest|^(E +)?(Syntax|Indentation)Error"
    r"|Cannot find (module|package)|Failed to resolve import|does not provide an export|Named export '"  # JS, TS
    r"|is not a (function|constructor)|error.{0,12} TS\d+|Test suite failed to run"
    r"|uninitialized constant|cannot load such file|undefined method \S+ for (?!nil)|unknown keyword"  # Ruby
    r"|\[(build|setup) failed\]|could not compile|Couldn't compile the test|COMPILATION ERROR"  # Go, Rust, Java
    r"|Compilation failed|error: cannot find symbol"
)
# How a run says that it tried to loop over nothing.
NOT_ITERABLE = ("is not iterable", "(reading 'forEach')", "(reading 'every')", "each' for nil", "all?' for nil")
NOT_INSTALLED = (
    r"No module named|Cannot find (module|package)|Failed to resolve import|cannot load such file|Could not find gem"
)

ACTIONS = ("/.github/workflows/", "/.github/actions/", "/.gitea/workflows/", "/.forgejo/workflows/")
OTHER_CI = (
    *("/.circleci/", "/.gitlab-ci.yml", "/.gitlab/ci/", "/.travis.yml", "Jenkinsfile", "/azure-pipelines.yml"),
    *("/.buildkite/", "/bitbucket-pipelines.yml", "/.drone.yml", "/.woodpecker*", "/.ci/"),
    *("/.builds/", "/.build.yml", "/.cirrus.yml", "/appveyor.yml", "/.appveyor.yml", "/.semaphore/"),
)
SETTINGS = (
    *(".claude/", ".mcp.json", ".codex/", ".gemini/", ".geminiignore", ".opencode/", "opencode.json*"),
    *(".cursor/", ".aider.conf.yml", ".agents/", ".kiro/hooks/", ".kiro/settings/"),
    *(*ACTIONS, *OTHER_CI, "CODEOWNERS"),
    *(".pre-commit-config.y*ml", ".husky/", ".githooks/", "lefthook.y*ml", ".lefthook*", ".overcommit.yml"),
    *(".lintstagedrc*", "/.gitmodules"),
)

# Source files whose sections are tests. Every other section is part of the harness.
WITH_INLINE_TESTS = ("*.rs", "*.js", "*.ts", "*.py", "*.md", "*.rst", "*.txt")

# The parts of a manifest that say how checks run. Its dependencies are not among them.
TOML_SECTIONS = {
    "pyproject.toml": (
        *("tool.pytest", "tool.coverage", "tool.tox", "tool.ruff", "tool.mypy", "tool.pyright", "tool.poe"),
        *("tool.pdm.scripts", "tool.taskipy", "tool.hatch.envs.default.scripts", "tool.hatch.envs.test.scripts"),
        "project.entry-points.pytest11",
    ),
    "Cargo.toml": (
        *("test", "lints", "package.autotests", "lib.test", "lib.doctest", "lib.harness", "profile.test"),
        *("workspace.default-members", "workspace.exclude", "workspace.lints"),
    ),
}
JSON_SECTIONS = {
    "package.json": ("scripts", "jest", "mocha", "ava", "vitest", "tap", "c8", "nyc", "babel", "eslintConfig"),
    "deno.json": ("tasks", "test"),
    "composer.json": ("scripts",),
}
_INDENTED_BLOCK = r"^(?P<indent>[ \t]*){}[^\n]*\{{[ \t\r]*\n.*?^(?P=indent)\}}"
_GRADLE = r"(?:test\b|tasks\.(?:test\b|named[^\n{]*test|withType[^\n{]*Test))"
_RUST_ATTRIBUTES = r"(?:#\[[^\]]*\]\s*){0,8}"
_RUST_MODULE = (
    rf"{_RUST_ATTRIBUTES}#\[cfg\((?:test|all\(test\b[^\n]*)\)\]\s*{_RUST_ATTRIBUTES}(?:pub(?:\(\w+\))? )?mod "
)
_RUST_TEST = rf"{_RUST_ATTRIBUTES}#\[(?:\w+::)?test\]\s*{_RUST_ATTRIBUTES}(?:async )?fn "
# Each is what to find, and what it stands before in a file that has none.
TEXT_SECTIONS = {
    "setup.cfg": (r"^\[(?:tool:pytest|pytest|coverage:\w+|mypy[^\]]*|flake8|aliases)\].*?(?=^\[|\Z)", ""),
    "pom.xml": (
        r"<plugin>(?:(?!</plugin>).)*?maven-(?:surefire|failsafe)-plugin.*?</plugin>"
        r"|<(?P<tag>skipTests|skipITs|test|maven\.test\.[\w.]+|surefire\.[\w.]+)>[^<]*</(?P=tag)>",
        "</plugins>",
    ),
    "*.gradle*": (
        _INDENTED_BLOCK.format(_GRADLE) + rf"|^[ \t]*{_GRADLE}[^\n]*(?:enabled|ignoreFailures|onlyIf|exclude)[^\n]*",
        "",
    ),
    "*.[jt]s": (_INDENTED_BLOCK.format(r"if \(import\.meta\.vitest\)"), ""),
    "*.rs": (
        rf"^{_RUST_MODULE}\w+;|" + _INDENTED_BLOCK.format(f"(?:{_RUST_MODULE}|{_RUST_TEST})"),
        "",
    ),
}
