"""A trained network with all that it needs to classify raw rows, and its file format."""

import io
import json
import zipfile
import zlib
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from mlpcore import losses
from mlpcore.arrays import Array
from mlpcore.errors import InputError
from mlpcore.network import Network
from mlpcore.scaling import Scaling
from mlpcore.spec import Spec

FORMAT = 1
ROWS_AT_ONCE = 1024


@dataclass(frozen=True)
class Model:
    network: Network
    scaling: Scaling
    classes: tuple[str, ...]
    image_shape: tuple[int, ...] | None = None
    origin: dict[str, Any] = field(default_factory=dict)  # what the trainer wants remembered, as JSON

    def outputs(self, raw: Array) -> Array:
        blocks = np.array_split(raw, len(raw) // ROWS_AT_ONCE + 1)
        scaled = (self.scaling.apply(block, self.network.spec.dtype) for block in blocks)
        with np.errstate(all="ignore"):
            return np.concatenate([self.network.forward(inputs)[-1].outputs for inputs in scaled])

    def predictions(self, outputs: Array) -> Array:
        return losses.predictions(self.network.spec, outputs, len(self.classes))

    def probabilities(self, outputs: Array) -> Array:
        """The outputs as shares of 1. Only a softmax trained on cross-entropy gives real probabilities."""
        if self.network.spec.target == "scalar":
            return np.asarray(np.eye(len(self.classes))[self.predictions(outputs)])
        weights = np.maximum(outputs, 0, dtype=np.float64)
        silent = np.flatnonzero(weights.sum(axis=1) == 0)
        weights[silent] = outputs[silent] == outputs[silent].max(axis=1, keepdims=True)
        return np.asarray(weights / weights.sum(axis=1, keepdims=True))

    def mistakes(self, outputs: Array, labels: Array) -> Array:
        """The rows that it gets wrong, most confident first."""
        wrong = np.flatnonzero(self.predictions(outputs) != labels)
        return wrong[np.argsort(-self.probabilities(outputs[wrong]).max(axis=1), kind="stable")]

    def to_bytes(self) -> bytes:
        about = {"settings": vars(self.network.spec), "image_shape": self.image_shape, "origin": self.origin}
        arrays: dict[str, Any] = {f"layer_{depth}": layer for depth, layer in enumerate(self.network.layers)}
        arrays |= {f"scaling_{name}": value for name, value in vars(self.scaling).items()}
        file = io.BytesIO()
        np.savez(file, format=FORMAT, about=json.dumps(about), classes=np.array(self.classes), **arrays)
        return file.getvalue()

    @classmethod
    def load(cls, path: str | Path) -> "Model":
        if not Path(path).is_file():
            raise InputError(f"There is no model file {path}. A sweep leaves a best.npz if any trial finishes.")
        return cls.from_bytes(Path(path).read_bytes(), str(path))

    @classmethod
    def from_bytes(cls, content: bytes, name: str) -> "Model":
        try:
            with np.lib.npyio.NpzFile(io.BytesIO(content)) as saved:
                if int(saved["format"]) <= FORMAT:
                    return cls._of(saved)
        except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, TypeError, ValueError, RuntimeError):
            raise InputError(
                f"{name} is damaged, or is not a model that a sweep saved.\n"
                "Run the sweep again to rewrite its best.npz; stored trials are not repeated."
            ) from None
        raise InputError(f"{name} was saved by a newer release. Upgrade mlp-sweep to open it.")

    @classmethod
    def _of(cls, saved: Any) -> "Model":
        about, classes = json.loads(str(saved["about"])), tuple(saved["classes"].tolist())
        spec = Spec(**about["settings"])
        layers = [saved[f"layer_{depth}"] for depth in range(len(spec.activations))]
        sizes = spec.sizes(len(layers[0]) - 1, len(classes))
        if [layer.shape for layer in layers] != [(n_in + 1, n_out) for n_in, n_out in pairwise(sizes)]:
            raise ValueError("the layers do not fit together")
        steps = [saved[f"scaling_{name}"] for name in ("fill", "offset", "factor")]
        scaling = Scaling(bool(saved["scaling_binary"]), *steps)
        shape = tuple(about["image_shape"]) if about["image_shape"] else None
        return cls(Network(spec, len(classes), layers), scaling, classes, shape, about["origin"])
