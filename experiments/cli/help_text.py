"""What --help says about the keys, the recipes, the studies and the other commands."""

import textwrap
from dataclasses import Field

import yaml

from experiments.cli.command_names import COMMANDS, usage
from experiments.core.run_keys import RUN_KEYS
from experiments.hydra.composition import CONF
from experiments.objectives.mlp.parameters import NETWORK_KEYS
from mlpcore.keys import as_text

OPENING = """Train every configuration on many seeds, and say which differences are real.

  {sweep} hidden=100                        one configuration
  {sweep} -m lr=0.2,0.004 act=sigmoid,tanh  a grid; "hidden=range(10,50,10)" works too
  {sweep} -m search=bayes "lr=tag(log,interval(0.001,2))"
  {sweep} -m lr=0.1,0.01 metric=val_loss -- python train.py   your own script, which gets --lr and --seed"""


def help_text() -> str:
    lines = [OPENING.format(sweep=usage("sweep"))]
    lines += ["\nWhat a trial of the network trains (each can be swept):", *map(_key, NETWORK_KEYS.values())]
    lines += ["\nHow it runs:", *map(_key, RUN_KEYS.values())]
    lines.append("\nrecipe=NAME sets several keys at once:")
    for path in sorted((CONF / "recipe").glob("*.yaml")):
        lines.append(_entry(path.stem, path.read_text(encoding="utf-8").splitlines()[1].lstrip("# ")))
    lines.append("\nstudy=NAME runs a ready-made grid, and study=FILE.yaml one of your own:")
    for path in sorted((CONF / "study").glob("*.yaml")):
        lines.append(_entry(path.stem, yaml.safe_load(path.read_bytes())["question"]))
    lines.append(f"\n{usage('NAME')} runs another command, which has a --help of its own:")
    lines += [_entry(name, about) for name, about in COMMANDS.items() if name != "sweep"]
    lines.append("\n--cfg job shows the resolved keys, and --hydra-help lists Hydra's own flags.")
    lines.append('Tab completion: eval "$(mlp-sweep -sc install=bash)", or mlp-sweep -sc install=fish | source')
    return "\n".join(lines)


def _key(key: Field[object]) -> str:
    about = f"{key.metadata['about']}. Takes {key.metadata['rule'].allowed}"
    return _entry(f"{key.name}={as_text(key.default)}", about)


def _entry(head: str, body: str) -> str:
    return textwrap.fill(body, 110, initial_indent=f"  {head:<22}", subsequent_indent=" " * 24)
