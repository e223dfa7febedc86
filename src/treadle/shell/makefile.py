"""A Makefile's rules, read and not run: even `make -n` runs commands."""

from collections.abc import Iterable, Iterator


class Makefile:
    def __init__(self, text: str) -> None:
        self.recipes: list[tuple[set[str], str]] = []  # each command, with the targets of its rule
        self._needs: dict[str, list[str]] = {}
        self._variables = {"MAKE": "make"}
        targets: set[str] = set()
        for line in text.replace("\r\n", "\n").replace("\\\n", " ").split("\n"):
            if line.startswith("\t"):
                self.recipes.append((targets, line.lstrip("\t@-+ ")))
                continue
            name, equals, value = line.partition("#")[0].removeprefix("export ").partition("=")
            if equals and (name := name.rstrip(":? \t")).isidentifier():
                self._variables[name] = self._expanded(value.strip())
            elif ":" in line and not line.startswith("#"):
                names, _, needs = line.partition("#")[0].partition(":")
                targets = set(names.split())
                for target in targets:
                    self._needs.setdefault(target, []).extend(needs.split())

    def commands_for(self, targets: Iterable[str]) -> Iterator[str]:
        """The commands of these targets and of all that they need, with plain variables filled in."""
        wanted = list(targets)
        for target in wanted:
            wanted += [need for need in dict.fromkeys(self._needs.get(target, ())) if need not in wanted]
        return (self._expanded(command) for names, command in self.recipes if names.intersection(wanted))

    def _expanded(self, text: str) -> str:
        for name, value in self._variables.items():
            if len(text) < 2**14:  # each line could double it
                text = text.replace(f"$({name})", value).replace(f"${{{name}}}", value)
        return text
