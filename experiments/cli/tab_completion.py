"""Shell tab completion of commands, keys and values. Hydra supplies the shell scripts that call it."""

import glob
from pathlib import Path

from experiments.cli.command_names import COMMANDS
from experiments.core.run_keys import RUN_KEYS
from experiments.hydra.composition import CONF
from experiments.objectives.mlp.parameters import NETWORK_KEYS

KEYS = NETWORK_KEYS | {declared.name: declared for declared in RUN_KEYS.values()}
GROUPS = ("recipe", "study")
FLAGS = ("--cfg", "--config-dir", "--config-name", "--help", "--multirun", "--version")
TAKE_A_PATH = ("data", "test_data", "results", "objective", "study")


def completions(line: str) -> list[str]:
    """The words that the last one of a command line could become."""
    start, _, word = line.rpartition(" ")
    before = start.split()[1:]
    others = [command for command in COMMANDS if command != "sweep"]
    if before and before[0] in others:
        offers = _paths(word)
    elif "=" in word:
        begun = word[: max(word.index("="), word.rfind(",")) + 1]
        offers = [begun + value for value in _values(word.partition("=")[0], word.removeprefix(begun))]
    elif word.startswith("-"):
        offers = list(FLAGS)
    else:
        offers = [f"{name}=" for name in (*KEYS, *GROUPS)] + ([] if before else others)
    return sorted(offer for offer in offers if offer.startswith(word))


def _values(name: str, begun: str) -> list[str]:
    words = list(KEYS[name].metadata["rule"].words) if name in KEYS else []
    if name in GROUPS:
        words = [path.stem for path in (CONF / name).glob("*.yaml")]
    return words + (_paths(begun) if name in TAKE_A_PATH and (begun or not words) else [])


def _paths(begun: str) -> list[str]:
    return [f"{path}/" if Path(path).is_dir() else path for path in glob.glob(f"{glob.escape(begun)}*")]  # noqa: PTH207
