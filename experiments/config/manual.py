"""What --help says about the keys, the recipes and the studies."""

import textwrap
from dataclasses import Field

import yaml

from experiments.config.composing import CONF
from experiments.core.options import RUN_KEYS
from experiments.objectives.mlp.objective import DECLARED
from mlpcore.keys import as_text


def help_text() -> str:
    lines = ["\nWhat a trial of the network trains (each can be swept):", *map(_key, DECLARED.values())]
    lines += ["\nHow it runs:", *map(_key, RUN_KEYS.values())]
    lines.append("\nrecipe=NAME sets several keys at once:")
    for path in sorted((CONF / "recipe").glob("*.yaml")):
        lines.append(_entry(path.stem, path.read_text(encoding="utf-8").splitlines()[1].lstrip("# ")))
    lines.append("\nstudy=NAME runs a ready-made grid, and study=FILE.yaml one of your own:")
    for path in sorted((CONF / "study").glob("*.yaml")):
        lines.append(_entry(path.stem, yaml.safe_load(path.read_bytes())["question"]))
    return "\n".join(lines)


def _key(key: Field[object]) -> str:
    about = f"{key.metadata['about']}. Takes {key.metadata['rule'].allowed}"
    return _entry(f"{key.name}={as_text(key.default)}", about)


def _entry(head: str, body: str) -> str:
    return textwrap.fill(body, 110, initial_indent=f"  {head:<22}", subsequent_indent=" " * 24)
