"""Drawing an image and a network's outputs in ASCII, for `mlp-sweep predict`."""

import math
from itertools import zip_longest

import numpy as np

from mlpcore.arrays import Array
from mlpcore.model import Model

SHADES = " .:-=+*#%@"
MOST_OUTPUTS = 30
BAR = 12  # characters, for an output of 1
MAX_WIDTH = 64  # characters of an image


def picture(model: Model, raw: Array) -> list[str]:
    """The inputs as the network saw them, after its scaling."""
    if model.image_shape is None:
        return []
    pixels = model.scaling.apply(raw[None], "float64").reshape(*model.image_shape[:2], -1).mean(axis=2)
    step = math.ceil(pixels.shape[1] / MAX_WIDTH)
    shades = np.ceil((pixels - pixels.min()) / max(np.ptp(pixels), 1e-12) * (len(SHADES) - 1)).astype(int)
    rows = ["".join(SHADES[shade] for shade in row) for row in shades[::step, ::step].clip(max=len(SHADES) - 1)]
    edge = f"+{'-' * len(rows[0])}+"
    return [edge, *(f"|{row}|" for row in rows), edge]


def answer(model: Model, name: str, outputs: Array, predicted: int, label: str | float | None) -> list[str]:
    """The prediction beside the true label, with a bar for each output. `predicted` is a class's number."""
    if not model.classes:
        known = [] if label is None else [f"label: {label:.7g} (off by {outputs[0] - float(label):+.4g})"]
        return [name, f"prediction: {outputs[0]:.7g}", *known]
    guess = model.classes[predicted]
    lines = [name, f"prediction: {guess}"]
    if label is not None:
        lines.append(f"label: {label} ({'right' if guess == label else 'wrong'})")
    if len(outputs) == 1:
        return [*lines, "", f"output: {outputs[0]:.3f}"]
    shown = np.sort(np.argsort(-outputs, kind="stable")[:MOST_OUTPUTS])
    width = max(len(model.classes[at]) for at in shown)
    bars = np.rint(BAR * np.nan_to_num(outputs).clip(0, 1)).astype(int)
    return [*lines, "", *(f"{model.classes[at]:>{width}} {outputs[at]:7.3f} {'#' * bars[at]}" for at in shown)]


def side_by_side(blocks: list[list[str]]) -> list[str]:
    blocks = [block for block in blocks if block]
    widths = [max(map(len, block)) + 3 for block in blocks]
    return ["".join(map(str.ljust, row, widths)).rstrip() for row in zip_longest(*blocks, fillvalue="")]
