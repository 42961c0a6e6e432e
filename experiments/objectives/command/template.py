"""A command's words, and how a trial's values go into them."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

from experiments.objectives.command.argparse_options import Option, as_word
from mlpcore.errors import InputError, did_you_mean

OURS = ("seed", "trial_dir")
# {NAME}, or {{NAME}}, which stands for that text. ${NAME} belongs to a shell.
BRACES = re.compile(r"(?<!\$)\{(\{[A-Za-z_][\w.-]*\}|[A-Za-z_][\w.-]*)\}")


@dataclass(frozen=True)
class Template:
    """A command as it was typed.

    Attributes:
        words: the program and its arguments.
        names: those of the command's parameters, without `params.`.
        options: how the script's options are written, where that is known.

    Example:
        >>> Template(("./train",), ["lr"]).filled({"lr": 0.1, "seed": 3, "trial_dir": "out"})
        ['./train', '--lr', '0.1', '--seed', '3']
        >>> Template(("./train", "-r{lr}", "{trial_dir}"), ["lr"]).filled({"lr": 0.1, "seed": 3, "trial_dir": "out"})
        ['./train', '-r0.1', 'out']
    """

    words: tuple[str, ...]
    names: Collection[str]
    options: Mapping[str, Option] = field(default_factory=dict)

    @property
    def placeholders(self) -> set[str]:
        return {name for word in self.words for name in self._placeholders(word)}

    def option(self, name: str) -> Option:
        return self.options.get(name, Option(f"--{name}"))

    def check(self) -> None:
        """Refuse a placeholder that has no key, and a key that would never reach the command."""
        known = [*self.names, *OURS]
        for word in (word for word in self.words if len(word.split()) == 1):  # a longer one may be source code
            for name in BRACES.findall(word):
                if _bare(name) not in known and not name.startswith("{"):
                    raise InputError(
                        f"The command has {{{name}}}, which no key fills.{did_you_mean(name, known)}\n"
                        f"Add params.{_bare(name)}=VALUE, or write {{{{{name}}}}} to pass the braces on."
                    )
        if self.placeholders and (unused := [name for name in self.names if name not in self.placeholders]):
            raise InputError(
                f"A command with placeholders gets only those, so it would never see {unused[0]}.\n"
                f"Add --{unused[0]} {{{unused[0]}}} to it, or whatever the program calls that."
            )

    def filled(self, values: Mapping[str, Any]) -> list[str]:
        """The command for one trial. `values` lacks the keys that do not apply, and has those of `OURS`."""
        words = self.own_words(values)
        if not self.placeholders:
            for name in (name for name in values if name != "trial_dir"):
                words += self.option(name).words(values[name])
        return words

    def own_words(self, values: Mapping[str, Any]) -> list[str]:
        """The typed words, filled in. An option whose key does not apply is left out."""
        words: list[str] = []
        for before, word in zip(["", *self.words], self.words, strict=False):
            names = self._placeholders(word)
            if not (absent := names - values.keys()):
                words.append(BRACES.sub(lambda found: self._replacement(found, values), word))
            elif BRACES.fullmatch(word) and re.fullmatch(r"--?[\w.-]+", before):
                words.pop()
            elif not re.fullmatch(rf"[-+\w.]+={BRACES.pattern}", word):
                name = min(absent)
                raise InputError(
                    f"when switches off {name}, and {word} cannot be left out of the command.\n"
                    f"Write it as an option: --{name} {{{name}}} or --{name}={{{name}}}."
                )
        return words

    def _placeholders(self, word: str) -> set[str]:
        return set(map(_bare, BRACES.findall(word))) & {*self.names, *OURS}

    def _replacement(self, found: re.Match[str], values: Mapping[str, Any]) -> str:
        if found[1].startswith("{"):
            return found[1]
        return as_word(values[_bare(found[1])]) if self._placeholders(found[0]) else found[0]


def _bare(name: str) -> str:
    return name.removeprefix("params.")
