"""A trained model that predicts from unscaled rows, and its .npz file format."""

import io
import json
import zipfile
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from mlpcore import losses
from mlpcore.arrays import Array
from mlpcore.errors import InputError
from mlpcore.network import Network
from mlpcore.scaling import Scaling
from mlpcore.spec import Spec

# The version of the file format. Format 1 holds a single classifier, and lacks the arrays that now have a default.
FORMAT = 2
ROWS_AT_ONCE = 1024


class Member(NamedTuple):
    """One network of an ensemble, with the scaling that was fitted on its own training rows."""

    network: Network
    scaling: Scaling

    def outputs(self, raw: Array) -> Array:
        """Scale (rows, features) raw rows, and return the network's (rows, outputs) outputs."""
        if self.network.n_classes:
            return self.network.forward(self.scaling.apply(raw, self.network.spec.dtype))[-1].outputs
        # A regression runs in float64. In float32, a value's last digits would depend on the other rows of the batch.
        return self.scaling.in_target_units(self.network.forward(self.scaling.apply(raw, "float64"))[-1].outputs)


@dataclass(frozen=True)
class Model:
    """One network, or an ensemble whose outputs are averaged. A sweep saves it as `best.npz`.

    Its methods take raw rows: (rows, features) numbers before any scaling, with NaN for a missing cell, categories
    one-hot encoded, and images flattened.

    Attributes:
        network: the first network, and usually the only one.
        scaling: turns raw rows into that network's inputs.
        classes: the names of the classes, in the order of the outputs. It is empty for a regression.
        image_shape: (height, width) or (height, width, channels) if each row is a flattened image.
        origin: any metadata that the trainer wants saved with the model. It must be JSON-serialisable.
        others: the rest of the ensemble. These networks have the same settings as the first.

    Example:
        >>> from mlpcore.dataset import prepare
        >>> from mlpcore.training import train
        >>> data = prepare(np.array([[-2.0], [-1.0], [1.0], [2.0]]), np.array([0, 0, 1, 1]), n_classes=2)
        >>> network, _ = train(Spec(hidden=4, loss="cross_entropy", epochs=20, engine="numpy"), data, seed=0)
        >>> model = Model(network, data.scaling, classes=("low", "high"))
        >>> reloaded = Model.from_bytes(model.to_bytes(), "best.npz")
        >>> reloaded.predict(np.array([[-3.0], [3.0]])).tolist()
        ['low', 'high']
    """

    network: Network
    scaling: Scaling
    classes: tuple[str, ...]
    image_shape: tuple[int, ...] | None = None
    origin: dict[str, Any] = field(default_factory=dict)
    others: tuple[Member, ...] = ()

    @classmethod
    def average(cls, models: Sequence["Model"]) -> "Model":
        """Combine the networks of `models` into one ensemble, which keeps the first model's `origin`."""
        if len({(model.network.spec, model.classes, model.n_features) for model in models}) != 1:
            raise InputError("Only networks with the same settings, features and classes can be averaged.")
        members = [member for model in models for member in model.members]
        return replace(models[0], others=tuple(members[1:]))

    @property
    def members(self) -> tuple[Member, ...]:
        """Every network, each with its scaling."""
        return (Member(self.network, self.scaling), *self.others)

    @property
    def n_features(self) -> int:
        """The number of columns in a raw row."""
        return len(self.network.layers[0]) - 1 - int(self.scaling.pieces.shape[1])

    def predict(self, raw: Array) -> Array:
        """Predict from raw rows.

        Args:
            raw: (rows, features) unscaled numbers.

        Returns:
            (rows,) class names or, for a regression, values in the target's units.
        """
        predictions = self.predictions(self.outputs(raw))
        return np.array(self.classes)[predictions] if self.classes else predictions

    def outputs(self, raw: Array) -> Array:
        """Compute the last layer's activations, averaged over the ensemble.

        Args:
            raw: (rows, features) unscaled numbers.

        Returns:
            (rows, outputs). A regression has one output, in the target's units.
        """
        raw = np.asarray(raw)
        if raw.shape[1:] != (self.n_features,) or raw.dtype.kind not in "biuf":
            raise InputError(
                f"This network takes rows of {self.n_features:,} numbers, not {raw.dtype} of shape {raw.shape}.\n"
                "For a table with named or text columns, use the sweep's estimator."
            )
        blocks = np.array_split(raw, len(raw) // ROWS_AT_ONCE + 1)
        with np.errstate(all="ignore"):
            means = [np.mean([member.outputs(block) for member in self.members], axis=0) for block in blocks]
        return np.concatenate(means)

    def predictions(self, outputs: Array) -> Array:
        """Convert (rows, outputs) `outputs` to (rows,) class indices, or to a regression's values."""
        return losses.predictions(self.network.spec, outputs, len(self.classes))

    def probabilities(self, outputs: Array) -> Array:
        """Convert (rows, outputs) `outputs` to (rows, classes) values that sum to 1 in each row.

        They are true probabilities only for a softmax that was trained on cross-entropy.
        """
        return losses.probabilities(self.network.spec, outputs, len(self.classes))

    def mistakes(self, outputs: Array, labels: Array) -> Array:
        """Find the rows that the model gets wrong.

        Args:
            outputs: (rows, outputs) from the method `outputs`.
            labels: (rows,) the true class indices, or a regression's true values.

        Returns:
            Row indices, with the most confident mistake first. For a regression, the largest error comes first.
        """
        predictions = self.predictions(outputs)
        wrong = np.flatnonzero(predictions != labels)
        badness = self.probabilities(outputs).max(axis=1) if self.classes else np.abs(predictions - labels)
        return wrong[np.argsort(-badness[wrong], kind="stable")]

    def to_bytes(self) -> bytes:
        """Serialise the model as the content of an .npz file. Nothing in it is pickled."""
        about = {"settings": vars(self.network.spec), "image_shape": self.image_shape, "origin": self.origin}
        arrays: dict[str, Any] = {"networks": len(self.members), "classes": np.array(self.classes, str)}
        for number, (network, scaling) in enumerate(self.members):
            arrays |= {f"{_prefix(number)}layer_{depth}": layer for depth, layer in enumerate(network.layers)}
            arrays |= {f"{_prefix(number)}scaling_{name}": value for name, value in vars(scaling).items()}
        file = io.BytesIO()
        np.savez(file, format=FORMAT, about=json.dumps(about), **arrays)
        return file.getvalue()

    @classmethod
    def load(cls, path: str | Path) -> "Model":
        """Open a `best.npz` that this or an earlier release saved."""
        if not Path(path).is_file():
            raise InputError(f"There is no model file {path}. A sweep leaves a best.npz if any trial finishes.")
        return cls.from_bytes(Path(path).read_bytes(), str(path))

    @classmethod
    def from_bytes(cls, content: bytes, name: str) -> "Model":
        """Read what `to_bytes` wrote. `name` is the file's name in error messages."""
        try:
            with np.lib.npyio.NpzFile(io.BytesIO(content)) as saved:
                if saved.zip is None or saved.zip.testzip():  # verify checksums before numpy trusts a damaged header
                    raise zipfile.BadZipFile
                if int(saved["format"]) <= FORMAT:
                    return cls._from_npz(saved)
        except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, TypeError, ValueError, RuntimeError):
            raise InputError(
                f"{name} is damaged, or is not a model that a sweep saved.\n"
                "Run the sweep again to rewrite its best.npz; stored trials are not repeated."
            ) from None
        raise InputError(f"{name} was saved by a newer release. Upgrade mlp-sweep to open it.")

    @classmethod
    def _from_npz(cls, saved: Any) -> "Model":
        about, classes = json.loads(str(saved["about"])), tuple(saved["classes"].tolist())
        spec = Spec(**about["settings"])
        prefixes = map(_prefix, range(saved.get("networks", 1)))
        first, *others = (_read_member(saved, prefix, spec, len(classes)) for prefix in prefixes)
        shape = tuple(about["image_shape"]) if about["image_shape"] else None
        return cls(first.network, first.scaling, classes, shape, about["origin"], tuple(others))


def _prefix(number: int) -> str:
    return f"network_{number}_" if number else ""


def _read_member(saved: Any, prefix: str, spec: Spec, n_classes: int) -> Member:
    layers = [saved[f"{prefix}layer_{depth}"] for depth in range(len(spec.activations))]
    sizes = spec.sizes(len(layers[0]) - 1, n_classes)
    if [layer.shape for layer in layers] != [(n_in + 1, n_out) for n_in, n_out in pairwise(sizes)]:
        raise ValueError("the layers do not fit together")
    scaling = {}
    for attribute in fields(Scaling):
        array = saved.get(f"{prefix}scaling_{attribute.name}")
        if array is not None:  # an older file lacks the attributes that have a default
            scaling[attribute.name] = array if array.ndim else array.item()
    return Member(Network(spec, n_classes, layers), Scaling(**scaling))
