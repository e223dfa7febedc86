"""The person's settings of git and of toolchains, as the sandbox gets them: copies with no login in them."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from typing import Any

from treadle.process.secrets import secrets_in
from treadle.text import tail_of
from treadle.workspace.reach.home import Home

_FILES = (
    *(".npmrc", ".yarnrc", ".yarnrc.yml", ".bunfig.toml", ".config/pnpm/rc", ".gemrc", ".bundle/config", ".condarc"),
    *(".config/pip/pip.conf", ".config/pip/chosen.conf", ".pip/pip.conf", ".config/pypoetry/config.toml"),
    *(".config/uv/uv.toml", ".config/uv/chosen.toml", ".cargo/config.toml", ".cargo/config", ".config/go/env"),
    *(".m2/settings.xml", ".m2/toolchains.xml", ".gradle/gradle.properties", ".gradle/init.gradle"),
    *(".tool-versions", ".asdfrc", ".config/mise/config.toml", ".docker/config.json"),
    *(f"Library/Application Support/{path}" for path in ("pip/pip.conf", "pypoetry/config.toml", "go/env")),
)
_GIT_KEYS = (
    *("user.name", "user.email", "init.defaultbranch", "safe.*", "url.*", "protocol.*", "alias.*", "filter.lfs.*"),
    *("core.autocrlf", "core.eol", "core.quotepath", "core.excludesfile", "core.attributesfile", "http.*proxy"),
    *("http.*sslcainfo", "http.*sslverify", "pull.*", "merge.conflictstyle"),
)
_DOCKER_KEYS = ("currentContext", "cliPluginsExtraDirs")
_LONGEST = 2**18
_IN_AN_ADDRESS = re.compile(r"(?<=://)(?!git@|\$)[^/\s\"']+@")
# A name that says so, and its value unless that is only a variable's name. Bundler's name is that of the host.
_BY_NAME = re.compile(
    r"""(?i)((?:token|pass(?:word|wd|phrase)?|pwd|secret|_auth|authident|key|credentials?|authorization"""
    r"""|^BUNDLE_(?!BUILD|MIRROR|LOCAL|GEM__)\w+__\w+)["']?(?:[ \t]*+[=:][ \t]*+|[ \t]++))"""
    r"""(?!["']?\$)("[^"]*"|'[^']*'|.+)"""
)


def settings_of(home: Home) -> Iterator[tuple[str, str]]:
    """Each file that the person has, by its place in a home folder."""
    for path in _FILES:
        if text := tail_of(home.theirs(path), _LONGEST).removeprefix("\ufeff"):
            yield path, without_logins(path, text)


def without_logins(name: str, text: str) -> str:
    """Take the logins out of a file of settings. Its registries and mirrors stay. One that cannot be read is empty."""
    if name.endswith(".json"):
        with suppress(ValueError, AttributeError, RecursionError):
            return json.dumps({key: value for key, value in json.loads(text).items() if key in _DOCKER_KEYS})
        return "{}"
    if name.endswith(".xml"):
        return _xml_without_logins(text)
    lines = (line for line in text.splitlines() if not line.lstrip().startswith(("#", ";", "// ")))
    return "".join(f"{_line_without_logins(line)}\n" for line in lines)


def git_settings(records: Iterable[str], *, helpers: bool) -> str:
    """Write those of git's settings that name no login and no hook. `records` are what `git config -z` lists."""
    lines, keys = [], (*_GIT_KEYS, "credential.*") if helpers else _GIT_KEYS
    for key, given, value in (record.partition("\n") for record in records):
        if any(fnmatchcase(key, wanted) for wanted in keys) and not holds_git_login(f"{key} {value}"):
            section, _, name = key.rpartition(".")
            section, _, part = section.partition(".")
            head = f"{section} {_quoted(part)}" if part else section
            lines.append(f"[{head}]\n\t{name} = {_quoted(value if given else 'true')}\n")
    return "".join(lines)


def holds_git_login(text: str) -> bool:
    users = (user for user in _IN_AN_ADDRESS.findall(text) if ":" in user or len(user) > 20)
    return any(users) or "extraheader" in text.lower()


def _line_without_logins(line: str) -> str:
    line = _BY_NAME.sub(r'\1""', _IN_AN_ADDRESS.sub("", line))
    for word in line.replace("=", " ").replace('"', " ").split():
        for secret in secrets_in("", word):
            line = line.replace(secret, "")
    return line


def _xml_without_logins(text: str) -> str:
    from xml.dom.minidom import parseString
    from xml.parsers.expat import ExpatError

    def clean(node: Any) -> None:
        for child in list(node.childNodes):
            if (
                child.nodeType == child.COMMENT_NODE
                or child.nodeName == "servers"
                or _BY_NAME.search(f"{child.nodeName}=x")
            ):
                node.removeChild(child)
            elif hasattr(child, "data"):
                child.data = _line_without_logins(child.data)
            else:
                clean(child)

    with suppress(ExpatError, RecursionError, ValueError):
        clean(document := parseString(text))
        return document.toxml()
    return "<settings/>"


def _quoted(value: str) -> str:
    return '"' + value.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'
