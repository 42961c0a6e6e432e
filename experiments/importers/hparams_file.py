"""Reading Lightning's hparams.yaml as flat text. It may name Python objects, which are described and never built."""

import base64
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np
import yaml

from mlpcore.errors import InputError

WRAPPERS = {"dictitems", "state", "_content", "_val"}  # where AttributeDict and OmegaConf keep what they hold
CONTAINER = re.compile(r"|tuple|Namespace|\w*(Dict|Config|Node)")  # classes that say nothing about a setting
MOST_VALUES = 10_000  # a whole network may have been saved as a hyperparameter


def read_hparams(path: Path) -> dict[str, str]:
    """Each setting's text, under a name such as optimizer.lr. It is empty if there is no such file."""
    try:
        root = yaml.compose(path.read_bytes(), yaml.SafeLoader) if path.exists() else None
        return dict(islice(_entries(root, "", ()), MOST_VALUES)) if isinstance(root, yaml.MappingNode) else {}
    except (yaml.YAMLError, ValueError, RecursionError):
        raise InputError(f"{path} is not valid YAML. Correct it, or move that run out of the folder.") from None


def _entries(node: yaml.Node, name: str, parents: tuple[yaml.Node, ...]) -> Iterator[tuple[str, str]]:
    if node in parents:  # an object that refers to itself
        return
    parents = (*parents, node)
    kind = re.split(r"[.:/]", node.tag)[-1] if "python/" in node.tag else ""
    label = "" if CONTAINER.fullmatch(kind) else kind
    if isinstance(node, yaml.ScalarNode):
        yield name, "null" if node.tag.endswith(":null") else node.value or label
    elif isinstance(node, yaml.SequenceNode):
        items = (text for item in node.value for _, text in _entries(item, name, parents))
        yield name, _numpy_number(node) or f"{label}[{','.join(islice(items, MOST_VALUES))}]"
    else:
        if label and name:
            yield name, label
        for key, value in node.value:
            if kind and str(key.value) in WRAPPERS:
                yield from _entries(value, name, parents)
            elif not (kind and str(key.value).startswith("_")):
                yield from _entries(value, f"{name}.{key.value}" if name else str(key.value), parents)


def _numpy_number(node: yaml.SequenceNode) -> str | None:
    """The value of a numpy scalar, which is saved as its type and its bytes."""
    if not node.tag.endswith("multiarray.scalar") or len(node.value) != 2:
        return None
    dtype, content = node.value
    code = re.match(r"\[([fiu][248]),", dict(_entries(dtype, "", ())).get("args", ""))
    return str(np.frombuffer(base64.b64decode(str(content.value)), code[1])[0]) if code else None
