"""The caches in the sandbox's home folder. They are its own, and start with links to what the person has downloaded."""

from typing import NamedTuple

from treadle.workspace.leftovers import Life


def _cached(*names: str) -> tuple[str, ...]:
    """The places of these caches on Linux and on macOS."""
    return tuple(f"{folder}/{name}" for folder in (".cache", "Library/Caches") for name in names)


# Installers only copy out of these, and downloads are never edited, so all of a project's workspaces share them.
SHARED = (
    *(".npm/_cacache", ".yarn/berry", ".bun/install/cache", ".local/share/pnpm/store", ".gradle/wrapper"),
    *_cached("pip", "uv", "yarn", "Yarn", "pnpm", "pypoetry/artifacts", "pypoetry/cache", "node", "node-gyp"),
    *_cached("ms-playwright", "Cypress", "puppeteer", "huggingface/hub", "torch/hub"),
)
# Builds read these in place, so each workspace has its own, and what an agent does to them is undone.
LASTING = (
    *(
        ".cargo/registry",
        ".cargo/git",
        "go/pkg",
        ".m2/repository",
        ".m2/wrapper",
        ".gradle",
        ".ivy2",
        ".sbt",
        ".ccache",
    ),
    *(
        ".nuget/packages",
        ".pub-cache",
        ".hex/packages",
        ".bundle/cache",
        ".local/share/hatch",
        ".local/share/virtualenv",
    ),
    *(".local/share/uv/python", ".local/share/pnpm/.tools", ".npm/_npx"),
    *_cached("go-build", "ccache", "sccache", "pre-commit", "deno", "coursier", "bazel", "zig", "golangci-lint"),
)
MOVED_CACHES = ".cache/moved"  # in the place of each that a variable names
# Tools take locks and leave logs all over these, so they are never the person's, even where the home folder is exposed.
OWN = (".cache", ".cargo", ".gradle", ".npm", ".m2/repository", "go/pkg", ".local/state", "Library/Caches")


class Borrowed(NamedTuple):
    """Downloads of the person's that never change. With them, a private package needs no login, nor any a network."""

    cache: str
    linked: tuple[str, ...]
    copied: tuple[str, ...] = ()  # what the tool rewrites in place
    manifest: str = ""  # only for a project that has one


BORROWED = (
    Borrowed(
        ".m2/repository",
        ("**/*.jar", "**/*.pom", "**/*.exe", "**/*.zip"),
        ("**/maven-metadata*.xml", "**/*-SNAPSHOT/*.[jp][ao][rm]"),
        "pom.xml",
    ),
    Borrowed(".m2/wrapper/dists", ("*/*",), manifest="mvnw"),
    Borrowed(".cargo/registry", ("cache/*/*.crate", "index/*/.cache/**/*"), ("index/*/config.json",), "Cargo.toml"),
    Borrowed("go/pkg/mod/cache/download", ("**/@v/*.zip*", "**/@v/*.mod", "**/@v/*.info"), manifest="go.mod"),
    Borrowed(".gradle/wrapper/dists", ("*/*/*[!k]", "*/*/*.ok"), manifest="gradlew"),  # all but the locks
    Borrowed(".gradle/jdks", ("*[!k]",), manifest="gradlew"),
    Borrowed(".gradle/caches/modules-2", ()),  # Gradle reads it by itself
    *(Borrowed(cache, ("*-*",)) for cache in _cached("ms-playwright", "huggingface/hub")),
    *(Borrowed(cache, ("[0-9]*",)) for cache in _cached("Cypress", "node-gyp")),
    *(Borrowed(cache, ("*/*",)) for cache in _cached("puppeteer", "torch/hub", "node/corepack/v1")),
)
_LASTING_FOLDERS = tuple(f"{path}/" for path in (*LASTING, MOVED_CACHES))


def life_at_home(path: str) -> Life:
    if f"{path}/".startswith(_LASTING_FOLDERS):
        return Life.LASTING
    return Life.WHILE_FILES_STAY if path.startswith(_cached("")) else Life.NONE
