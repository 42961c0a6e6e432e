"""Write the reference pages from the source. Run it as `python -m docs.reference.generate`."""

import argparse
import ast
import importlib
import re
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import Field
from pathlib import Path
from typing import Any
from unittest import mock

import yaml
from hydra_plugins.mlp_sweep import sweepers

from experiments.cli.command_names import COMMANDS, SCRIPT
from experiments.core.run_keys import RUN_KEYS, YIELDING_KEYS
from experiments.objectives.mlp.parameters import NETWORK_KEYS
from mlpcore.keys import as_text

ROOT = Path(__file__).parents[2]
NOTICE = "<!-- Do not edit. `python -m docs.reference.generate` writes this page from the source. -->"
# Each topic's guide and run keys. A key that is not listed here goes under the first topic.
TOPICS = {
    "Running a sweep": ("sweeps.md", ""),
    "Scores": ("metrics.md", "metric minimize margin require pick"),
    "Which configurations are trained": ("spaces.md", "zip when skip"),
    "Searches": ("searching.md", "search budget compute prune first search_seed parallel"),
    "Tables for a paper": ("papers.md", "across compare test_metric ablate"),
    "Your own code": ("objectives.md", "objective version watch gpus per_gpu"),
    "Reading a table": ("data.md", "label drop dates test_data encoding decimal"),
    "Learning from a table": ("tables.md", "task group time folds test baselines threshold"),
}
ENTRY_POINTS = {  # what most users call, by the module that they import it from
    "experiments": [("experiments/api.py", "run_sweep"), ("experiments/core/trial_folder.py", "trial_dir")],
    "experiments.api": [("experiments/api.py", "Sweep")],
}

Definition = ast.FunctionDef | ast.ClassDef


def pages() -> dict[Path, str]:
    """The text of each generated page, by its path."""
    makers = {"keys": _keys, "commands": _commands, "python": _python, "mlpcore": _mlpcore}
    return {ROOT / f"docs/reference/{name}.md": "\n\n".join([NOTICE, *make()]) + "\n" for name, make in makers.items()}


def _keys() -> Iterator[str]:
    yield "# Keys"
    yield "Write a key as `key=value` on the command line, or as a keyword of `run_sweep`."
    yield "## Training keys"
    yield "These describe the built-in network, and each can be swept. [The network](../network.md) explains them."
    yield _key_table(NETWORK_KEYS.values())

    yield "## Run keys"
    yield "These apply to the whole sweep."
    topic_of = {name: topic for topic, (_, names) in TOPICS.items() for name in names.split()}
    for topic, (guide, _) in TOPICS.items():
        yield f"### {topic}"
        yield f"See [the guide](../{guide})."
        yield _key_table(key for key in RUN_KEYS.values() if topic_of.get(key.name, next(iter(TOPICS))) == topic)

    yield "### If your code uses the same name"
    yield "`run.NAME` always means the run key, and `params.NAME` always means your code's parameter."
    yield f"These bare names mean your function's parameter, if it has one: {_list(YIELDING_KEYS)}."
    yield "Any other run key keeps its bare name. For a program after `--`, they all do."
    yield "### In a Hydra app"
    yield f"These go under `hydra.sweeper.`, beside `seed_key`: {_list(sweepers.RUN_KEYS[:-4])}."

    yield "## Recipes"
    yield "`recipe=NAME` sets several training keys. A key that you give yourself wins over it."
    rows = []
    for path in sorted(ROOT.glob("conf/recipe/*.yaml")):
        text = path.read_text("utf-8")
        rows.append([f"`{path.stem}`", _sentence(text.splitlines()[1].lstrip("# ")), _settings(yaml.safe_load(text))])
    yield _table(["recipe", "purpose", "keys"], rows)

    yield "## Studies"
    yield "`-m study=NAME` runs a ready-made grid. A key that you give yourself wins over it."
    rows = []
    for path in sorted(ROOT.glob("conf/study/*.yaml")):
        study = yaml.safe_load(path.read_bytes())
        question, grid = study.pop("question"), study.pop("hydra")["sweeper"]["params"]
        groups = {group.split("/")[-1]: name for entry in study.pop("defaults", []) for group, name in entry.items()}
        rows.append([f"`{path.stem}`", question, _settings(grid), _settings(groups | study)])
    yield _table(["study", "question", "grid", "other keys"], rows)


def _key_table(keys: Iterable[Field[Any]]) -> str:
    rows = [
        [f"`{key.name}`", f"`{as_text(key.default)}`", _sentence(key.metadata["about"]), key.metadata["rule"].allowed]
        for key in keys
    ]
    return _table(["key", "default", "meaning", "values"], rows)


def _settings(values: dict[str, Any]) -> str:
    return " ".join(f"`{key}={as_text(value)}`" for key, value in values.items())


def _commands() -> Iterator[str]:
    yield "# Commands"
    yield f"Each command takes `--help`. `python -m experiments.NAME` is the same as `{SCRIPT} NAME`."
    yield f"## {SCRIPT}"
    yield COMMANDS["sweep"]
    yield f"```text\n{SCRIPT} [-m] [KEY=VALUE ...] [-- PROGRAM ...]\n```"
    yield (
        "It takes [keys](keys.md), `--version` and [Hydra's flags](../hydra.md#hydra-in-the-command). "
        "`-m` allows several values for a key. What follows `--` is [your own program](../commands.md)."
    )
    for command in sorted(COMMANDS.keys() - {"sweep"}):
        parser = _parser_of(command)
        arguments = parser._actions[1:]  # argparse has no public list. The first is --help
        positional = [_spelling(argument) for argument in arguments if not argument.option_strings]
        yield f"## {SCRIPT} {command}"
        yield COMMANDS[command]
        options = ["[OPTIONS]"] if len(positional) < len(arguments) else []
        yield f"```text\n{' '.join([SCRIPT, command, *positional, *options])}\n```"
        yield _table(["argument", "meaning"], [[f"`{_spelling(each)}`", _sentence(each.help)] for each in arguments])


def _parser_of(command: str) -> argparse.ArgumentParser:
    """Run a command until it starts to parse its arguments."""
    parser = argparse.ArgumentParser()
    stop = mock.Mock(side_effect=StopIteration)
    module = importlib.import_module(f"experiments.cli.{command}")
    with (
        mock.patch.object(module, "new_parser", return_value=parser),
        mock.patch.multiple(parser, parse_args=stop, parse_intermixed_args=stop),
        suppress(StopIteration),
    ):
        module.main()
    return parser


def _spelling(argument: argparse.Action) -> str:
    value = f"{{{','.join(argument.choices)}}}" if argument.choices else str(argument.metavar or argument.dest.upper())
    shape = {0: "", "?": "[{}]", "*": "[{} ...]", "+": "{} ..."}.get(argument.nargs, "{}")
    return " ".join([*argument.option_strings, shape.format(value)]).strip()


def _python() -> Iterator[str]:
    yield "# Python"
    yield "[The guide](../python.md) shows these in use. The network and its estimators are in [mlpcore](mlpcore.md)."
    for module, entries in ENTRY_POINTS.items():
        for file, name in entries:
            (definition,) = (each for each in _public(_parse(ROOT / file)) if each.name == name)
            yield from _definition(definition, "##", f"{module}.")


def _mlpcore() -> Iterator[str]:
    yield "# mlpcore"
    yield (
        "This package is the network, without the sweeps. Most users need only [the estimators](#mlpcoreestimator) "
        "and [the saved model](#mlpcoremodel)."
    )
    for path in sorted(ROOT.glob("mlpcore/[!_]*.py")):
        module = _parse(path)
        yield f"## mlpcore.{path.stem}"
        yield from _docstring(module)
        for definition in _public(module):
            yield from _definition(definition, "###")


def _parse(path: Path) -> ast.Module:
    return ast.parse(path.read_text("utf-8"))


def _public(parent: ast.Module | ast.ClassDef) -> list[Definition]:
    return [node for node in parent.body if isinstance(node, Definition) and not node.name.startswith("_")]


def _definition(node: Definition, level: str, prefix: str = "") -> Iterator[str]:
    yield f"{level} `{prefix}{node.name}`"
    if isinstance(node, ast.FunctionDef):
        yield f"```python\n{_signature(node)}\n```"
    yield from _docstring(node)
    for member in _public(node) if isinstance(node, ast.ClassDef) else []:
        if ast.get_docstring(member):  # the class's own docstring lists the others
            yield from _definition(member, level + "#", f"{node.name}.")


def _signature(function: ast.FunctionDef) -> str:
    returns = ast.unparse(function.returns) if function.returns else "None"
    if any("property" in ast.unparse(decorator) for decorator in function.decorator_list):
        return f"{function.name}: {returns}"
    parameters = re.sub(r"^(self|cls)\b(, )?", "", ast.unparse(function.args))
    return f"{function.name}({parameters}) -> {returns}"


def _docstring(node: ast.Module | Definition) -> Iterator[str]:
    """A docstring in Google's style, as Markdown."""
    text, *sections = re.split(r"^(\w+):\n((?:    .*\n?|\n)+)", ast.get_docstring(node) or "", flags=re.MULTILINE)
    if text.strip():
        yield text.strip()
    for title, indented, after in zip(sections[::3], sections[1::3], sections[2::3], strict=True):
        body = textwrap.dedent(indented).strip()
        if body.startswith(">>>"):
            yield f"```pycon\n{body}\n```"
        elif title in ("Args", "Attributes", "Raises"):
            entries = [" ".join(entry.split()).split(": ", 1) for entry in re.split(r"\n(?=\S)", body)]
            head = {
                "Args": ["argument", "meaning"],
                "Attributes": ["attribute", "meaning"],
                "Raises": ["raises", "when"],
            }
            yield _table(head[title], [[f"`{name}`", about] for name, about in entries])
        else:
            yield f"**{title}:** {' '.join(body.split())}"
        if after.strip():
            yield after.strip()


def _sentence(text: str | None) -> str:
    """A line of --help, with each key=value and each flag as code."""
    return re.sub(r"(?<![`\w])(--[a-z-]+|[a-z_]+=[^\s;]*[^\s;,.]|\$[A-Z]+)", r"`\1`", text or "")


def _list(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in sorted(names))


def _table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [head, ["---"] * len(head), *rows]
    return "\n".join("| " + " | ".join(cell.replace("|", r"\|") for cell in line) + " |" for line in lines)


if __name__ == "__main__":
    for page, content in pages().items():
        page.write_text(content, "utf-8", newline="\n")
